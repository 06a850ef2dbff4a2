//! A suite of web tests as a pytest file, whatever the server's language. Values and responses go in
//! as literals only.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::Value;

use crate::domain::action::{Action, Request};
use crate::domain::error::{Cause, Result};
use crate::domain::template::{self, Piece};
use crate::lang::exported_rows::tests_by_unit;
use crate::runners::Message;
use crate::store::Run;

/// What the file's own code replaces, in commands and in the request that resets the server.
const PORT: &str = "SEED_PORT";
const BINARY: &str = "SEED_BIN";

#[derive(Debug, thiserror::Error)]
#[error("this run does not record how its server is started; run seed into its folder again")]
struct NoServer;

impl Cause for NoServer {}

pub fn is_for(run: &Run) -> bool {
    (run.pool.units.iter()).all(|unit| matches!(unit.action, Some(Action::Requests(_))))
}

pub fn needs(run: &Run) -> &'static str {
    let commands =
        (run.web.iter()).flat_map(|web| web.start.iter().chain(web.reset_command.iter().flatten()));
    if commands.flatten().contains(&Piece::Binary) {
        "build the server, and run pytest in the subject's folder with the server's path in SEED_BIN"
    } else {
        "run pytest in the subject's folder"
    }
}

/// JSON's strings are Python's too.
fn literal(text: &str) -> String {
    Value::from(text).to_string()
}

fn command(words: &[Vec<Piece>]) -> String {
    let mut words = (words.iter()).map(|word| literal(&template::fill(word, &[PORT], BINARY)));
    format!("[{}]", words.join(", "))
}

fn request(request: &Request, values: &[&str]) -> String {
    let message = Message::first(request, values);
    let mut headers = message.headers.iter().map(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        format!("({}, {})", literal(name.as_str()), literal(&value))
    });
    let flag = |is_on: bool| if is_on { "True" } else { "False" };
    format!(
        "Request({}, {}, [{}], {}, {}, {})",
        literal(&message.method),
        literal(&message.target),
        headers.join(", "),
        message.body.as_deref().map_or("None".into(), literal),
        flag(request.keep_hidden),
        flag(!request.is_unobserved)
    )
}

/// `tests` are ascending positions in a pool of web units.
pub fn test_file(run: &Run, suite: &str, tests: &[u32]) -> Result<String> {
    let (pool, web) = (&run.pool, run.web.as_ref().ok_or(NoServer)?);
    let mut file = format!(
        "# The {suite} suite of {}, written by `seed export`. Each test expects what the server did when\n\
         # the suite was chosen, right or wrong. Save this file as test_NAME.py.\n\n\
         {}\n\nSITE = Site({}, {}, {}, [{}])\n\n\n\
         @pytest.mark.parametrize(\n    (\"requests\", \"earlier\", \"status\", \"body\"),\n    [\n",
        literal(&run.subject),
        include_str!("browser.py"),
        command(&web.start),
        web.reset_command.as_deref().map_or("None".into(), command),
        (web.reset_request.as_ref()).map_or("None".into(), |own| request(own, &[PORT])),
        pool.masks.iter().map(|mask| literal(mask)).join(", "),
    );
    for (unit, tests) in tests_by_unit(pool, tests) {
        for at in tests {
            let test = &pool.tests[at];
            let (Some(Action::Requests(requests)), Some(output)) = (&unit.action, test.output)
            else {
                continue;
            };
            let (output, values) = (&pool.outputs[output], pool.values(at));
            let values = values.into_iter().map(|(_, value)| value).collect_vec();
            let earlier = web
                .earlier_of
                .get(&test.name)
                .map_or("", |&at| &web.earlier[at]);
            let [earlier, status, body, id] = [
                earlier,
                &output.ending,
                &String::from_utf8_lossy(output.bytes()),
                &test.name,
            ]
            .map(literal);
            let requests = requests.iter().map(|own| request(own, &values)).join(", ");
            let _ = writeln!(
                file,
                "        pytest.param([{requests}], {earlier}, {status}, {body}, id={id}),"
            );
        }
    }
    Ok(file
        + "    ],\n)\ndef test_responses(requests: list[Request], earlier: str, status: str, body: str) -> None:\n    \
           assert SITE.observe(requests) == (earlier, status, body)\n")
}
