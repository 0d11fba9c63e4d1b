//! Registering leaves other people's settings alone, and unregistering leaves no trace.

use std::fs;
use std::path::{Path, PathBuf};

use gateguard_clients::Client::{self, Claude, Codex};
use gateguard_clients::{
    Isolation, Place, Registration, Site, isolate, isolation, registrations, unregister,
};
use gateguard_host::StateDir;
use serde_json::{Value, json};

const PROGRAM: &str = "/opt/my tools/gateguard";
const SAVED_FILES: [&str; 8] = [
    "",
    "{}",
    "{\"permissions\": {\"allow\": [\"Bash(ls)\"], \"deny\": []}}",
    "\u{feff}{\r\n\t// mine\r\n\t\"model\": \"x\",\r\n}\r\n",
    "{\"hooks\": {}}\n",
    "{\n    \"hooks\": {\"Stop\": [], \"PreToolUse\": [{\"hooks\": [{\"command\": \"lint\"}]}]}\n}",
    "{\"sandbox\": {\"enabled\": false, \"allowUnsandboxedCommands\": true}}",
    "/* only a comment */\n",
];

struct Fixture {
    site: Site,
    file: PathBuf,
    _dir: tempfile::TempDir,
}

impl Fixture {
    fn new(saved: Option<&str>) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let [root, home] = ["project", "home"].map(|name| dir.path().join(name));
        fs::create_dir(&root).unwrap();
        let site = Site::new(&root, &home, &StateDir::at(home.join(".gateguard")));
        let file = site.settings_file(Claude, Place::Local);
        if let Some(text) = saved {
            fs::create_dir(file.parent().unwrap()).and_then(|()| fs::write(&file, text)).unwrap();
        }
        Self { site, file, _dir: dir }
    }

    fn register(&self, client: Client, place: Place) -> bool {
        client.register(place, &self.site, Path::new(PROGRAM)).unwrap().changed
    }

    fn unregister(&self) -> usize {
        unregister(&self.site, &Place::ALL).into_iter().map(Result::unwrap).count()
    }

    fn found(&self) -> Vec<Registration> {
        registrations(&self.site).into_iter().map(Result::unwrap).collect()
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    fn value(&self) -> Value {
        jsonc_parser::parse_to_serde_value(self.text().trim_start_matches('\u{feff}'), &Default::default())
            .unwrap()
    }
}

#[test]
fn every_client_and_place_comes_and_goes() {
    for (client, place) in Client::ALL.into_iter().flat_map(|client| Place::ALL.map(|place| (client, place)))
    {
        let fixture = Fixture::new(None);
        assert!(fixture.register(client, place) && !fixture.register(client, place));
        let [found] = &fixture.found()[..] else { panic!() };
        assert!(found.client == client && found.missing.is_empty() && found.rivals.is_empty());
        assert_eq!(
            found.ours[0].words[..2],
            [if place == Place::Shared { "gateguard" } else { PROGRAM }, "hook"]
        );
        assert_eq!((fixture.unregister(), fixture.unregister()), (1, 0));
        assert!(!found.file.parent().unwrap().exists());
    }
}

#[test]
fn a_saved_file_comes_back_byte_for_byte() {
    for saved in SAVED_FILES {
        let fixture = Fixture::new(Some(saved));
        fixture.register(Claude, Place::Local);
        assert_eq!(isolation(&fixture.site).unwrap(), Isolation::Off);
        assert!(isolate(&fixture.site).unwrap().changed && !isolate(&fixture.site).unwrap().changed);
        assert_eq!(isolation(&fixture.site).unwrap(), Isolation::On { exempt_commands: Vec::new() });
        assert!(fixture.found()[0].missing.is_empty());
        let text = fixture.text();
        assert_eq!(text.starts_with('\u{feff}'), saved.starts_with('\u{feff}'));
        assert!(!saved.contains('\r') || text.matches('\n').count() == text.matches("\r\n").count());
        assert!(
            ["Bash(ls)", "// mine", "lint"]
                .iter()
                .all(|theirs| text.contains(theirs) == saved.contains(theirs))
        );
        fixture.unregister();
        assert_eq!(fixture.text(), saved);
    }
}

#[test]
fn what_was_added_since_stays() {
    for saved in SAVED_FILES {
        let fixture = Fixture::new(Some(saved));
        let mut expected = fixture.value();
        fixture.register(Claude, Place::Local);
        isolate(&fixture.site).unwrap();
        fs::write(&fixture.file, fixture.text().replacen('{', "{\"theme\": \"dark\",", 1)).unwrap();
        fixture.unregister();
        expected["theme"] = json!("dark");
        assert_eq!(fixture.value(), expected, "{saved}");
    }
}

#[test]
fn a_lost_state_directory_does_not_keep_our_hooks_in() {
    let fixture = Fixture::new(Some("{\n  \"model\": \"x\"\n}\n"));
    fixture.register(Claude, Place::Local);
    fs::remove_dir_all(fixture.site.state.path()).unwrap();
    fixture.unregister();
    assert_eq!(fixture.text(), "{\n  \"model\": \"x\"\n}\n");
}

#[test]
fn a_moved_program_replaces_its_old_entries() {
    let fixture = Fixture::new(None);
    Codex.register(Place::Local, &fixture.site, Path::new("/old/gateguard")).unwrap();
    assert!(fixture.register(Codex, Place::Local));
    assert!(fixture.found()[0].ours.iter().all(|handler| handler.words[0] == PROGRAM));
    fixture.unregister();
    assert_eq!(fs::read_dir(&fixture.site.root).unwrap().count(), 0);
}

#[test]
fn a_broken_file_is_refused_and_kept() {
    for (saved, fault) in
        [("{\n\"a\": 1\n\"b\": 2}", "line 2"), ("[]", "not a JSON object"), ("{\"hooks\": []}", "\"hooks\"")]
    {
        let fixture = Fixture::new(Some(saved));
        let error = Claude.register(Place::Local, &fixture.site, Path::new(PROGRAM)).unwrap_err().to_string();
        assert!(error.contains(fault) && error.contains("settings.local.json"), "{error}");
        assert_eq!(fixture.text(), saved);
    }
}

#[test]
fn other_gateguards_are_noticed_and_left_alone() {
    let handlers = ["gateguard-hook", "node hooks/gateguard-fact-force.js", "lint"]
        .map(|command| json!({"command": command}));
    let saved = json!({"disableAllHooks": true, "hooks": {"PreToolUse": [{"hooks": handlers}]}}).to_string();
    let fixture = Fixture::new(Some(&saved));
    let found = &fixture.found()[0];
    assert_eq!(found.rivals, ["gateguard-hook", "node hooks/gateguard-fact-force.js"]);
    assert_eq!((found.switched_off, fixture.unregister()), (Some("disableAllHooks"), 0));
}

#[test]
fn isolation_does_not_loosen_permission_prompts() {
    let fixture = Fixture::new(None);
    isolate(&fixture.site).unwrap();
    assert_eq!(fixture.value()["sandbox"]["autoAllowBashIfSandboxed"], false);
}

#[test]
fn a_symlink_and_its_mode_survive() {
    use gateguard_host::os;

    let fixture = Fixture::new(Some("{}"));
    let dotfile = fixture.site.root.join("dotfile.json");
    fs::rename(&fixture.file, &dotfile).and_then(|()| os::symlink(&dotfile, &fixture.file)).unwrap();
    os::set_mode(&dotfile, 0o600).unwrap();
    fixture.register(Claude, Place::Local);
    assert!(fixture.file.is_symlink() && fixture.text().contains("PreToolUse"));
    assert_eq!(os::mode(&dotfile.metadata().unwrap()), 0o600);
}
