//! The files that commands make on disk, with the default `database_url`.

use std::{
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Command, Output},
};

use super::process::Process;
use crate::harness::PHONE;

const CONFIGURATION: &str = "[accounts.clinica]\n[connections.whatsapp]\nkind = 'sandbox'\n";

fn run_in(folder: &Path, args: &[&str]) -> Output {
    Command::new(Process::binary()).args(args).current_dir(folder).output().unwrap()
}

fn installed() -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("portaria.toml"), CONFIGURATION).unwrap();
    assert!(run_in(home.path(), &["contacts", "opt-out", PHONE]).status.success());
    home
}

#[test]
fn a_command_in_the_wrong_directory_fails_and_creates_nothing() {
    let (home, elsewhere) = (installed(), tempfile::tempdir().unwrap());
    let file = home.path().join("portaria.toml");
    let commands: [&[&str]; 5] = [
        &["contacts", "opt-out", PHONE],
        &["contacts", "erase", PHONE],
        &["apply"],
        &["backup", "copy.db"],
        &["mapping", "preview", "lead", file.to_str().unwrap()],
    ];
    for command in commands {
        let done = run_in(elsewhere.path(), &[command, &["--config", file.to_str().unwrap()]].concat());
        let complaint = String::from_utf8_lossy(&done.stderr);
        assert!(!done.status.success() && complaint.contains("there is no database at /"), "{command:?}: {complaint}");
    }
    assert_eq!(elsewhere.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_database_its_key_and_its_backup_are_for_their_owner_alone() {
    let home = installed();
    assert!(run_in(home.path(), &["backup", "copy.db"]).status.success());
    for name in ["data", "data/portaria.db", "data/portaria.key", "copy.db"] {
        assert_eq!(home.path().join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}
