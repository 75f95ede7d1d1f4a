//! The flags of `exec`, `run` and `script` that set a request's fields. They are made from the
//! engine's declaration of those fields, so there is no list of them here.

use clap::builder::{PossibleValuesParser, StringValueParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, ValueHint, value_parser};
use runcode_engine::fields::{self, Field, Flag, Shape};
use runcode_engine::{Kind, Request, milliseconds};
use serde_json::{Map, Value, json};

use crate::failure::Failure;

/// The flags for a request of this kind.
pub fn for_kind(kind: Kind) -> impl Iterator<Item = Arg> {
    let offered = fields::all().iter().filter(move |field| field.kinds.contains(&kind));
    offered.filter_map(|field| Some(argument(field, field.flag.as_ref()?)))
}

fn argument(field: &'static Field, flag: &'static Flag) -> Arg {
    let named = Arg::new(field.name.as_str()).long(flag.long.as_str()).short(flag.short);
    let named = named.help(flag.help.as_str());
    let (action, parser): (_, ValueParser) = match &field.shape {
        Shape::Boolean => return named.action(ArgAction::SetTrue),
        Shape::Integer if field.name.ends_with("_ms") => {
            (ArgAction::Set, ValueParser::new(|it: &str| milliseconds(it).map(Value::from)))
        }
        Shape::Integer => (ArgAction::Set, value_parser!(u64).map(Value::from).into()),
        Shape::Text | Shape::TextOrBoolean => (ArgAction::Set, text()),
        Shape::Choice { choices } => {
            let choices = PossibleValuesParser::new(choices.iter().map(String::as_str));
            (ArgAction::Set, choices.map(Value::from).into())
        }
        Shape::List => (ArgAction::Append, text()),
        Shape::Map => (ArgAction::Append, ValueParser::new(name_and_value)),
        Shape::Json => (ArgAction::Set, ValueParser::new(|it: &str| it.parse::<Value>())),
    };
    let hint = match field.value_name.as_str() {
        "DIR" => ValueHint::DirPath,
        "FILE" => ValueHint::FilePath,
        _ => ValueHint::Unknown,
    };
    named.action(action).value_parser(parser).value_name(field.value_name.as_str()).value_hint(hint)
}

fn text() -> ValueParser {
    StringValueParser::new().map(Value::from).into()
}

/// An object with one entry.
fn name_and_value(text: &str) -> Result<Value, Failure> {
    let (name, value) = text.split_once('=').ok_or(Failure::invalid("there is no = in it"))?;
    Ok(json!({ name: value }))
}

/// A request with the fields that these flags set.
pub fn request(matches: &ArgMatches) -> Result<Request, Failure> {
    let with_flag = fields::all().iter().filter(|field| field.flag.is_some());
    let given = with_flag.filter_map(|field| Some((field.name.clone(), value(field, matches)?)));
    Ok(Request::from_json(Value::Object(given.collect()))?)
}

/// None if the flag was not given, or if this subcommand does not have it.
fn value(field: &Field, matches: &ArgMatches) -> Option<Value> {
    if field.shape == Shape::Boolean {
        let is_set = matches.try_get_one::<bool>(&field.name).ok()??;
        return is_set.then_some(Value::Bool(true));
    }
    let mut values = matches.try_get_many::<Value>(&field.name).ok()??.cloned();
    match field.shape {
        Shape::List => Some(values.collect()),
        Shape::Map => {
            let entries = values.filter_map(|entry| entry.as_object().cloned()).flatten();
            Some(entries.collect::<Map<_, _>>().into())
        }
        _ => values.next(),
    }
}
