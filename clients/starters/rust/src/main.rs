//! A bot for any trekctl game. What it `eprintln!`s shows up in `trekctl logs last`.

use std::cmp::Reverse;
use std::io;

use serde_json::{json, Deserializer, Value};

/// In order of energy, 1 to 5.
const ANIMALS: [&str; 5] = ["butterfly", "mouse", "rabbit", "pig", "deer"];

/// Your thinking goes here: return one of `turn["legal"]`. `start` is the line that began the game.
fn choose<'a>(start: &Value, turn: &'a Value) -> &'a str {
    let (view, seat) = (&turn["view"], number(&turn["seat"]));
    if start.get("rules").is_some() {
        // An outside game: read its view here, as in view["hand"][0].
        return turn["legal"][0].as_str().expect("an action");
    }
    if start["game"] == "echo-tango" {
        let fight = worth_fighting(view, seat);
        return if fight { "fight" } else { "retreat" };
    }
    if turn["legal"][0] == "forward" {
        return "forward";
    }
    list(&turn["legal"])
        .iter()
        .filter_map(Value::as_str)
        .min_by_key(|pick| Reverse(worth(pick, view, seat)))
        .expect("a turn has a legal action")
}

/// Tricky Trek: how good a pick such as `mouse+pig` looks, if no other lion moved first.
fn worth(pick: &str, view: &Value, seat: usize) -> isize {
    let spent: Vec<usize> = pick.split('+').map(energy).collect();
    // The row runs from rear to front, with 0 for a lion. What we spend joins it at the front.
    let ahead: Vec<usize> = list(&view["row"])[number(&view["lions"][seat])..]
        .iter()
        .map(number)
        .filter(|&prey| prey != 0)
        .chain(spent.iter().copied())
        .collect();
    let leap: usize = spent.iter().sum();
    if leap >= ahead.len() {
        return 1000; // reaches the front, and wins
    }
    (leap + 2 * ahead[leap - 1]) as isize - 8 * spent.len() as isize
}

/// Echo-Tango: each hit on a planet costs 1 population on average, which is 3 points.
fn worth_fighting(view: &Value, seat: usize) -> bool {
    let planet = &view["planet"];
    let hits = number(&planet["population"]);
    let loot = 2 * number(&planet["seeds"]) + number(&planet["livestock"]);
    loot > 3 * hits && number(&view["ships"][seat]["population"]) > hits + 1
}

fn energy(animal: &str) -> usize {
    let index = ANIMALS.iter().position(|&name| name == animal);
    index.expect("an animal's name") + 1
}

fn number(value: &Value) -> usize {
    value.as_u64().expect("a whole number") as usize
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn parse(text: &str) -> serde_json::Result<Value> {
    let mut reader = Deserializer::from_str(text);
    reader.disable_recursion_limit(); // an outside game's view may be over 128 levels deep
    reader.into_iter().next().unwrap_or(Ok(Value::Null))
}

fn main() -> io::Result<()> {
    let mut start = Value::Null;
    for text in io::stdin().lines() {
        let line = parse(&text?)?;
        if let Some(id) = line.get("id") {
            let mut answer = json!({ "id": id });
            if line["type"] == "turn" {
                answer["action"] = choose(&start, &line).into();
            }
            println!("{answer}"); // flushes at the end of the line, as every answer must
        }
        if line["type"] == "start" {
            start = line;
        }
    }
    Ok(())
}
