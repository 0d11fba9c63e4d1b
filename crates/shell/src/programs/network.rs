//! HTTP clients, where a request deletes something on a server.

use super::databases;
use crate::call::Call;
use crate::options::{Options, Style};
use crate::{Family, Loss};

const CURL_VALUED: &str = "-X --request --method -me[thod] -H --header -d --data --data-raw --data-binary --data-urlencode --json -u --user \
    -o --output -A -b -c -e -F -m --max-time -w --write-out -x -T --url";
/// Elasticsearch, CouchDB, Qdrant, Meilisearch, Typesense, Solr, etcd, Consul and RabbitMQ.
const STORE_PORTS: [&str; 9] =
    [":9200", ":5984", ":6333", ":7700", ":8108", ":8983", ":2379", ":8500", ":15672"];
const DEVELOPMENT_DOMAINS: [&str; 3] = [".localhost", ".test", ".docker.internal"];
const CLICKHOUSE_PORT: &str = ":8123";

pub fn request(call: &mut Call) {
    let is_cmdlet = call.name.starts_with('i');
    let options =
        Options::parse(call.arguments, if is_cmdlet { Style::Cmdlet } else { Style::Gnu }, CURL_VALUED);
    let words = options.words();
    let urls: Vec<_> =
        words.iter().copied().chain(options.values("--url")).map(|url| url.text.as_str()).collect();
    let method = options
        .value("-X --request --method -me[thod]")
        .or(words.first().copied().filter(|_| call.name != "curl"));
    let deletes = method.is_some_and(|method| method.text.eq_ignore_ascii_case("DELETE"));
    let bodies: Vec<_> =
        options.texts("-d --data --data-raw --data-binary --json").chain(call.input()).collect();
    let deletes = deletes || bodies.iter().any(|body| is_deleting_mutation(body));
    if urls.iter().any(|url| url.contains("/_delete_by_query"))
        || (deletes && !urls.iter().any(|url| is_own_app(url)))
    {
        call.destroy(Family::Infrastructure, "deletes data on a server", Loss::External);
    } else if urls.iter().any(|url| url.contains(CLICKHOUSE_PORT)) {
        bodies.iter().for_each(|body| databases::statements(call, body));
    }
}

/// GraphQL's `mutation { volumeDelete(…) }`.
fn is_deleting_mutation(body: &str) -> bool {
    let field = body.split_once("mutation").and_then(|(_, rest)| rest.split('{').nth(1)?.split('(').next());
    field
        .map(str::to_ascii_lowercase)
        .is_some_and(|field| field.contains("delete") || field.contains("destroy"))
}

/// Trying the endpoints of a server under development is everyday work.
fn is_own_app(url: &str) -> bool {
    let host = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (name, port) = host.split_at(host.find([':', '/']).unwrap_or(host.len()));
    // A name with no dot is a neighbouring container's.
    let is_private = DEVELOPMENT_DOMAINS.iter().any(|domain| name.ends_with(domain))
        || (port.starts_with(':') && !name.contains(['.', '$']));
    (is_private || ["localhost", "127.0.0.1", "0.0.0.0"].contains(&name))
        && !STORE_PORTS.iter().any(|port| host.contains(port))
}
