use crate::folder::Folder;
use bloomline::{AnyFilter, KeyType};

#[test]
fn random_tables_read_as_the_csv_crate_reads_them() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(6));
    let pieces = ["a", "é", "0123456789abcdef", " ", "\"", ",", "\t", ";", "\n", "\r\n", "\r"];
    for (delimiter, style) in [
        (b',', csv::QuoteStyle::Necessary),
        (b'\t', csv::QuoteStyle::Necessary),
        (b';', csv::QuoteStyle::Always),
    ] {
        let mut writer = csv::WriterBuilder::new();
        let mut writer = writer.delimiter(delimiter).quote_style(style).from_writer(Vec::new());
        writer.write_record(["first,\nof all", "key", "last"]).unwrap();
        for row in 0..16_000 {
            let mut field = || -> String {
                (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect()
            };
            writer
                .write_record::<_, String>([
                    field(),
                    field() + "k" + &field(),
                    format!("{row}{}", field()),
                ])
                .unwrap();
        }
        let table = writer.into_inner().unwrap();
        let mut expected =
            AnyFilter::builder().capacity(16_000).key_type(KeyType::Text).build().unwrap();
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(&table[..]);
        expected.extend(reader.records().map(|record| record.unwrap()[1].to_owned()));

        folder.write("table", &table);
        folder.run("build table -o f --force -n 16k --column key -j 3").ok();
        assert_eq!(folder.load("f"), expected);
        assert!(folder.pipe(&table, "query f --column key --header").stdout == table);
    }
}

#[test]
fn spreadsheet_habits_change_nothing() {
    let folder = Folder::new();
    folder.pipe("5\" disk\nbob\n", "build -o clean").ok();
    for table in [
        "id,name\n1,5\" disk\n2,bob\n",
        "name\n\"5\"\" disk\"\nbob\n",
        "sep=;\nid; Name \n1;5\" disk\n;\n2;bob\n",
        "Stock list,,\n,,\nid,name,\n1,5\" disk,\n2,bob,,\n",
        "\"id\", \"name\"\n1, 5\" disk\n2,  \"bob\"\n",
        "\"id\",\"name\"\n\"1\", \"5\"\" disk\"\n\"2\", \"bob\" \n",
        "id, name, note\n1, 5\" disk, \"two\nlines\"\n2, bob, x\n",
        "name|id\n5\" disk\nbob|2\n",
        "Name,name\nx,5\" disk\ny,bob\n",
    ] {
        folder.pipe(table, "build -o f --force --column name").ok();
        assert_eq!(folder.read("f"), folder.read("clean"), "{table}");
    }
}

#[test]
fn columns_may_be_aligned_with_blanks() {
    let table = "  id   name\n   1   \"Doe, Jane\"\n  20\t\"two\nlines\"  \n300 bob\n";
    let names = ["Doe, Jane", "two\nlines", "bob"];
    Folder::new().holds_exactly(table, "-t text -d space --column name", names);
}

#[test]
fn each_file_has_its_own_header_and_one_is_printed() {
    let folder = Folder::new();
    folder.write("a", "id,name\n1,alice\n2,al\n");
    folder.write("b", "name\tid\nbob\t3\n");
    folder.write("empty", "");
    folder.run("build a empty b -o f -n 100 --column name").ok();
    assert_eq!(folder.run("query f a b --column name").ok(), "1,alice\n2,al\nbob\t3\n");
    assert_eq!(folder.run("query f a a --column name --header -v").exits(1), "id,name\n");
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    let folder = Folder::new();
    for (table, message) in [
        ("\nid;mail\n1;a\n", "t:2: no column is named \"name\"; the columns are \"id\", \"mail\""),
        ("mail\na\nname\n", "t:1: no column is named \"name\"; the columns are \"mail\""),
        ("name,name\n", "t:1: columns 1 and 2 are both named"),
        ("id,name\r\n1,\"a\r\nb\"\r\n2\r\n", "t:4: the key is field 2"),
        ("id,name\n1,Doe, Jane\n", "t:2: the row has more than the header's 2 fields"),
        ("name,note\na,\"open\nb,x\nc,y\n", "t:2: the quote that opens"),
        ("name,note\na,\"open\nb,\"x\"\n", "t:2: the quote that opens"),
    ] {
        folder.write("t", table);
        folder.run("build t -o f --column name").fails(message);
    }
    assert_eq!(folder.names(), ["t"]);
}
