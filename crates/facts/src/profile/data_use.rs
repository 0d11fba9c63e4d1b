//! Whether changed statements read or write files, a serialised format, SQL or dates.

use super::outline::Unit;
use super::tokens::Token;
use super::unmatched;
use crate::language::Language;
use crate::path::extension;
use crate::words::listed;

/// Words of an identifier, in any language: `json` stands for `parseJSON` and `to_json` too.
const WORDS: &str = "json jsonl ndjson csv tsv yaml yml toml xml parquet avro protobuf msgpack cbor bson pickle \
    serde serialize serialise deserialize deserialise serializer serializable marshal unmarshal sql sqlite sqlite3 \
    sqlx sqlalchemy jdbc date dates datetime timestamp timedelta timezone strftime strptime isoformat \
    fromisoformat iso8601 rfc3339";
const EXTENSIONS: &str =
    "json jsonl ndjson csv tsv yaml yml toml xml ini parquet avro xlsx sqlite db sql pkl";
/// A statement's first keyword, and one that must follow.
const SQL: [(&str, &str); 10] = [
    ("select", "from"),
    ("insert", "into"),
    ("update", "set"),
    ("delete", "from"),
    ("create", "table"),
    ("create", "index"),
    ("alter", "table"),
    ("drop", "table"),
    ("merge", "into"),
    ("with", "select"),
];
const DATE_PATTERNS: [&str; 9] =
    ["%Y", "%H:%M", "%d/%m", "%m/%d", "yyyy", "YYYY", "HH:mm", "2006-01-02", "01/2006"];

const FIELD_TAGS: [&str; 5] = ["json:\"", "yaml:\"", "toml:\"", "xml:\"", "db:\""];

/// Whole identifiers, or two joined by a dot or `::`.
fn calls(language: Language) -> &'static str {
    match language {
        Language::JavaScript | Language::TypeScript | Language::Tsx => {
            "fs fsp readFile readFileSync writeFile writeFileSync appendFile appendFileSync createReadStream \
             createWriteStream readTextFile writeTextFile FileReader Bun.file Bun.write localStorage \
             sessionStorage indexedDB toISOString dayjs moment Temporal db.query pool.query prisma knex"
        }
        Language::Python => {
            "open read_text write_text read_bytes write_bytes readline readlines writelines DictReader DictWriter \
             tomllib configparser shelve struct.pack struct.unpack read_excel to_excel loadtxt savetxt np.load \
             np.save executemany executescript fetchone fetchall cursor.execute dateutil pendulum f.read f.write"
        }
        Language::Go => {
            "os.Open os.OpenFile os.Create ReadFile WriteFile ioutil gob binary.Read binary.Write QueryRow \
             QueryContext QueryRowContext ExecContext db.Query db.Exec time.Parse time.ParseInLocation time.Now \
             time.Time time.Unix"
        }
        Language::Rust => {
            "fs File OpenOptions BufReader BufWriter read_to_string read_to_end include_str include_bytes bincode \
             postcard rusqlite diesel chrono jiff SystemTime Utc"
        }
        Language::Java | Language::Kotlin => {
            "Files File FileReader FileWriter FileInputStream FileOutputStream RandomAccessFile BufferedReader \
             BufferedWriter ObjectInputStream ObjectOutputStream ObjectMapper Gson gson readValue \
             writeValueAsString readText writeText readLines ResultSet PreparedStatement prepareStatement \
             executeQuery executeUpdate Instant Calendar"
        }
        Language::CSharp => {
            "File FileStream StreamReader StreamWriter BinaryReader BinaryWriter XDocument ExecuteReader \
             ExecuteNonQuery ExecuteScalar DbContext SaveChanges SaveChangesAsync"
        }
        Language::C | Language::Cpp => {
            "open openat fopen fdopen freopen fread fwrite fgets fscanf read write pread pwrite mmap ifstream \
             ofstream fstream filesystem mktime localtime localtime_r gmtime gmtime_r system_clock PQexec"
        }
        Language::Shell => "jq yq xmllint psql mysql tee cat awk",
        Language::PowerShell => {
            "get-content set-content add-content out-file import-clixml export-clixml invoke-sqlcmd \
             readalltext writealltext readalllines writealllines"
        }
    }
}

pub fn in_changed_statements<'a>(removed: &[&Unit<'a>], added: &[&Unit<'a>]) -> bool {
    let Some(language) = added.iter().chain(removed).next().map(|unit| unit.source.language) else {
        return false;
    };
    let (old, new) = unmatched(statements(removed), statements(added), |statement| statement);
    new.into_iter().chain(old).any(|statement| handles_data(language, statement))
}

fn statements<'u, 'a>(units: &[&'u Unit<'a>]) -> Vec<&'u [Token<'a>]> {
    units.iter().flat_map(|unit| unit.tokens().split(|token| *token == Token::Boundary)).collect()
}

fn handles_data(language: Language, statement: &[Token]) -> bool {
    let calls = calls(language);
    let mut last = ["", ""];
    statement.iter().any(|token| {
        let (Token::Word(text) | Token::Literal(text)) = *token else { return false };
        let [object, link] = last;
        last = [link, text];

        let redirects = language.is_script()
            && matches!(link, ">" | ">>" | "<")
            && !text.contains("null")
            && object != "2";
        match token {
            _ if redirects && !text.starts_with(|c: char| c.is_ascii_digit()) => true,
            Token::Literal(_) => is_data_literal(text),
            _ if language == Language::PowerShell => {
                listed(calls, &text.to_lowercase()) || has_data_word(text)
            }
            _ => {
                listed(calls, text)
                    || has_data_word(text)
                    || (link == "." && listed(calls, &format!("{object}.{text}")))
            }
        }
    })
}

fn has_data_word(identifier: &str) -> bool {
    crate::words::split(identifier).iter().any(|word| listed(WORDS, word))
}

fn is_data_literal(literal: &str) -> bool {
    let text = literal.trim_end_matches(['"', '\'', '`', '#', '>']);
    listed(EXTENSIONS, extension(text))
        || DATE_PATTERNS.iter().any(|pattern| text.contains(pattern))
        || is_sql(text)
        || FIELD_TAGS.iter().any(|tag| text.contains(tag))
}

/// "Select a file from the list" is not: SQL keywords are written in one case throughout.
fn is_sql(literal: &str) -> bool {
    let text = literal.split_once(['"', '\'', '`', '\n']).map_or(literal, |(_, text)| text);
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let Some(first) = words.next() else { return false };
    let rest: Vec<&str> = words.collect();
    SQL.iter().any(|&(verb, next)| {
        (first == verb && rest.contains(&next))
            || (first == verb.to_uppercase() && rest.contains(&&*next.to_uppercase()))
    })
}
