//! The functions of scripting languages that delete, run a command or send SQL.

use super::code::Tongue;
use super::tokens::Token;
use crate::options::is_listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    RemovesTree,
    /// A tree only with `recursive: true`, or from `fs-extra`.
    Removes,
    Lists,
    MakesTemporary,
    Runs,
    Evaluates,
    Queries,
    Drops,
    /// Every record, unless it is given a filter.
    DeletesMany,
}

pub fn kind(name: &str) -> Option<Kind> {
    Some(match name {
        "rmtree"
        | "rm_rf"
        | "rm_r"
        | "remove_dir"
        | "remove_entry"
        | "remove_entry_secure"
        | "remove_tree"
        | "rimraf"
        | "rimrafSync"
        | "emptyDir"
        | "emptyDirSync"
        | "removeSync"
        | "deleteDirectory"
        | "deleteDir"
        | "deleteRecursively"
        | "rmTree"
        | "cleanDirectory" => Kind::RemovesTree,
        "rm" | "rmSync" | "rmdir" | "rmdirSync" | "rm_f" | "remove" | "unlink" | "unlinkSync" | "delete" => {
            Kind::Removes
        }
        "glob" | "rglob" | "iglob" | "globSync" | "walk" | "listdir" | "scandir" | "iterdir" | "readdir"
        | "readdirSync" | "Dir" => Kind::Lists,
        "mkdtemp" | "mkdtempSync" | "TemporaryDirectory" | "mktmpdir" | "tempdir" | "mkstemp" => {
            Kind::MakesTemporary
        }
        "system" | "popen" | "Popen" | "run" | "call" | "check_call" | "check_output" | "getoutput"
        | "getstatusoutput" | "exec" | "execSync" | "execFile" | "execFileSync" | "spawn" | "spawnSync"
        | "execa" | "execaSync" | "execvp" | "shell_exec" | "passthru" | "proc_open" | "capture2"
        | "capture3" | "sh" | "script" => Kind::Runs,
        "execute" | "executescript" | "executemany" | "exec_driver_sql" | "query" | "raw" | "sql"
        | "prepare" | "statement" | "unprepared" | "do" | "executeRaw" | "executeRawUnsafe" | "queryRaw"
        | "queryRawUnsafe" | "mysqli_query" | "pg_query" => Kind::Queries,
        "dropDatabase"
        | "_dropDatabase"
        | "drop_database"
        | "drop_all"
        | "dropCollection"
        | "drop_collection"
        | "dropAllUsers"
        | "dropTable"
        | "dropTableIfExists"
        | "drop_table"
        | "drop_tables"
        | "dropAllTables"
        | "dropIfExists"
        | "dropSchema"
        | "flushall"
        | "flushdb"
        | "flushAll"
        | "flushDb"
        | "delete_bucket"
        | "delete_table"
        | "delete_db_instance"
        | "delete_stack"
        | "terminate_instances"
        | "truncate_tables" => Kind::Drops,
        "eval" | "Function" => Kind::Evaluates,
        "deleteMany" | "delete_many" | "delete_all" | "destroy_all" | "drop" | "truncate" => {
            Kind::DeletesMany
        }
        _ => return None,
    })
}

/// A call of a function that we know.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// The last few tokens of the statement before the name.
    pub before: &'a [Token<'a>],
    pub arguments: &'a [Token<'a>],
}

impl Site<'_> {
    pub fn wipes_records(&self, tongue: Tongue) -> bool {
        let is_empty = self.arguments.iter().all(|token| matches!(token, Token::Mark(b'{' | b'}')));
        let is_unfiltered = is_empty && !mentions(self.before, "where filter filter_by");
        match (self.kind, self.name) {
            (Kind::Drops, _) => true,
            (Kind::DeletesMany, "drop") => is_empty && self.before.last() == Some(&Token::Mark(b'.')),
            (Kind::DeletesMany, "truncate") => is_empty && tongue == Tongue::Php,
            (Kind::DeletesMany, _) => is_unfiltered || mentions(self.before, "Repo"),
            (Kind::Removes, "remove") => is_empty && mentions(self.before, "db"),
            (Kind::Removes, "delete") => is_unfiltered && mentions(self.before, "all query table"),
            _ => false,
        }
    }
}

pub fn mentions(tokens: &[Token], names: &str) -> bool {
    tokens.iter().any(|token| matches!(token, Token::Name(name) if is_listed(names, name)))
}
