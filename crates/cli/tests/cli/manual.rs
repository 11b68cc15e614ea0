//! The examples in the README, docs/cli.md and `--help` run as they are written.

use crate::folder::Folder;

const MANUAL: &str = include_str!("../../../../docs/cli.md");
const README: &str = include_str!("../../../../README.md");

const SAMPLES: &str = "
printf 'alice\nbob\n' | tee keys.txt >more.txt
printf 'http://a.example/\nhttp://b.example/\nhttp://a.example/\n' >urls.txt
printf '7\n8\n' >ids.txt
printf 'alice\neve\n' >probes.txt
printf 'id,email\n1,a@example.com\n' >users.csv
printf 'id,email\n2,A@example.com\n3,b@example.com\n' >signups.csv
printf '5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8:3\r\n' | gzip >hashes.txt.gz
printf '# Hosts\n0.0.0.0 ads.example\n' >hosts.txt
printf '{\"query\":{\"name\":\"cdn.ads.example\"}}\n' >dns.jsonl
printf '; DROP\n192.0.2.0/24 ; SBL1\n' >drop.txt
printf '192.0.2.7 - - [04/Jan/2027:09:30:00 +0000] \"GET / HTTP/1.1\" 200 5\n' >access.log
printf 'time,action,src\n09:30,allow,192.0.2.8\n' >firewall.csv
printf '# id,url\n1,http://a.example/\n# END\n' >feed.csv
";

#[test]
fn the_manual_runs() {
    let folder = Folder::new();
    folder.shell(SAMPLES).ok();
    let blocks = MANUAL.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let printed: String = blocks
        .filter(|block| !block.starts_with("cargo"))
        .map(|block| folder.shell(block).ok())
        .collect();
    assert!(printed.starts_with("alice\n"), "{printed}");
    for answer in ["breached\n", "cdn.ads.example", "192.0.2.7 - -", "allow,192.0.2.8"] {
        assert!(printed.contains(answer), "{answer}: {printed}");
    }
}

#[test]
fn the_readme_runs() {
    let folder = Folder::new();
    folder.shell(SAMPLES).ok();
    let commands = README.lines().filter(|line| line.starts_with("bloomline "));
    let printed: String = commands.map(|command| folder.shell(command).ok()).collect();
    assert_eq!(printed, "alice\nalice\nalice\nbob\n");
}

#[test]
fn the_help_runs() {
    let folder = Folder::new();
    folder.shell(SAMPLES).ok();
    folder.run("build keys.txt -o monday.bloom -n 100").ok();
    folder.run("build keys.txt -o tuesday.bloom -n 100").ok();
    folder.run("build ids.txt -o old.bin --format guava -t int64").ok();
    for command in [
        "build",
        "query",
        "add",
        "dedup",
        "merge",
        "shrink",
        "plan",
        "info",
        "verify",
        "completions",
    ] {
        let help = folder.run(&format!("{command} --help")).ok();
        let (_, examples) = help.rsplit_once("Example").unwrap();
        let outcome = folder.shell(examples.split_once('\n').unwrap().1);
        assert_eq!(outcome.status, 0, "{command}: {}", outcome.stderr);
    }
}
