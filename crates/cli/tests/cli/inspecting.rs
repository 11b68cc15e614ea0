use crate::folder::{Folder, lines};
use serde_json::{Value, json};

#[test]
fn plan_foretells_build() {
    let folder = Folder::new();
    let plans = folder.run("plan -n 50k -r 1e-5 --json").json();
    for (index, layout) in ["blocked", "compact", "classic"].into_iter().enumerate() {
        folder.run(&format!("build -o {layout} -n 50k -r 1e-5 --layout {layout}")).ok();
        let (plan, info) = (&plans[index], folder.run(&format!("info {layout} --json")).json());
        for fact in ["layout", "capacity", "size_in_bytes", "k"] {
            assert!(!plan[fact].is_null() && plan[fact] == info[fact], "{fact}");
        }
        assert!((5e-6..=1e-5).contains(&plan["rate"].as_f64().unwrap()));
    }
    let table = folder.run("plan --max-bytes 1GiB").ok();
    assert!(table.lines().count() == 4 && table.contains("1.00 GiB"), "{table}");
}

#[test]
fn plan_foretells_the_start_of_a_growing_filter() {
    let folder = Folder::new();
    folder.run("build -o f -n 50k --grow").ok();
    let size = folder.run("info f --json").json()["size_in_bytes"].clone();
    assert_eq!(folder.run("plan -n 50k --grow --json").json()[0]["size_in_bytes"], size);
    assert_ne!(folder.run("plan -n 50k --json").json()[0]["size_in_bytes"], size);
}

#[test]
fn plan_says_what_is_out_of_reach() {
    let folder = Folder::new();
    let plans = folder.run("plan -n 10G -r 1e-6 --max-bytes 40GiB --json").json();
    assert!(plans[0]["error"].as_str().unwrap().contains("budget") && plans[2]["k"] == 20);
    folder.run("plan -n 500M -r 1e-12").fails("the lowest rate possible");
    folder.run("plan").fails("give --capacity");
}

#[test]
fn info_reports_the_state_and_the_scheme() {
    let folder = Folder::new();
    folder.pipe(lines(0..5000), "build -o f -n 10k -i --seed 3").ok();
    let (info, filter) = (folder.run("info f --json").json(), folder.load("f"));
    let expected = json!({
        "capacity": 10_000, "rate": 0.01, "seed": 3, "growing": false, "stages": 1, "type": "text",
        "kinds": ["text"], "ignore_case": true, "trim": false, "digest": format!("{:032x}", filter.digest()),
    });
    expected.as_object().unwrap().iter().for_each(|(fact, value)| assert_eq!(&info[fact], value));
    for (fact, range) in
        [("estimated_keys", 4900.0..5100.0), ("fill", 0.3..0.35), ("current_rate", 1e-4..5e-4)]
    {
        assert!(range.contains(&info[fact].as_f64().unwrap()), "{fact}: {}", info[fact]);
    }
    assert!(folder.run("info f").ok().contains("capacity        10,000\n"));
}

#[test]
fn verify_tells_whole_from_damaged_from_unreadable() {
    let folder = Folder::new();
    folder.pipe(lines(0..100), "build -o f").ok();
    assert_eq!(folder.run("verify f").ok(), "f: ok\n");
    assert_eq!(
        folder.run("verify f --json").json(),
        json!({ "file": "f", "ok": true, "error": null })
    );

    let (bytes, mut names) = (folder.read("f"), Vec::new());
    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= 0x10;
        for (name, content) in
            [(format!("altered{at}"), &altered[..]), (format!("cut{at}"), &bytes[..at])]
        {
            folder.write(&name, content);
            names.push(name);
        }
    }
    let report = folder.run(&format!("verify --json {}", names.join(" "))).stdout;
    let report: Vec<Value> =
        serde_json::Deserializer::from_slice(&report).into_iter().flatten().collect();
    assert!(report.len() == names.len() && report.iter().all(|file| file["ok"] == false));

    assert!(
        folder
            .run("verify f altered100 cut100")
            .exits(1)
            .contains("altered100: the filter is damaged")
    );
    folder.run("verify f missing").fails("1 of 2 files could not be checked");
    for command in ["info altered100", "query altered100 -k 1", "add altered100 -k 1"] {
        folder.run(command).fails("damaged");
    }
}

#[test]
fn completions_name_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().run(&format!("completions {shell}")).ok().contains("ignore-case"));
    }
}
