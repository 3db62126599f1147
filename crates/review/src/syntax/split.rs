//! Cuts a file's tokens into declarations, and spells each one as the grammar likes it.

use rustc_hash::FxHashSet;

use crate::{limits, preprocess::Token, source::Location};

/// Words whose parentheses are no parameter list.
const ATTRIBUTES: [&str; 5] = ["alignas", "__attribute__", "__declspec", "decltype", "sizeof"];

const NUMBER_TYPES: [&str; 13] =
    ["bool", "char", "short", "int", "long", "signed", "unsigned", "uint", "uchar", "half", "float", "double", "void"];

/// Any `<` may open a template, and the parser has to try each both ways.
pub fn too_deep(tokens: &[Token]) -> Option<Location> {
    let (mut depth, mut angles) = (0usize, 0usize);
    let deepest = tokens.iter().find(|token| {
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        angles = match &*token.text {
            "<" => angles + 1,
            ">" | ">>" => angles.saturating_sub(token.text.len()),
            ";" | "{" | "}" => 0,
            _ => angles,
        };
        depth.max(angles) > limits::NESTING
    });
    deepest.map(|token| token.at)
}

/// None is empty. The braces of namespaces and of `extern "C"` belong to none.
pub fn declarations(mut rest: &[Token]) -> Vec<&[Token]> {
    let (mut found, mut open_scopes) = (Vec::new(), 0);
    while let Some(first) = rest.first() {
        let length = if let Some(length) = scope_opening(rest) {
            open_scopes += 1;
            length
        } else if first.is("}") && open_scopes > 0 {
            open_scopes -= 1;
            1
        } else {
            let length = declaration_length(rest);
            if !first.is(";") {
                found.push(&rest[..length]);
            }
            length
        };
        rest = &rest[length..];
    }
    found
}

fn scope_opening(tokens: &[Token]) -> Option<usize> {
    match tokens {
        [word, language, brace, ..] if word.is("extern") && language.text.starts_with('"') && brace.is("{") => Some(3),
        [first, second, ..] if first.is("namespace") || (first.is("inline") && second.is("namespace")) => {
            let end = tokens.iter().position(|token| token.is("{") || token.is(";"))?;
            tokens[end].is("{").then_some(end + 1)
        }
        _ => None,
    }
}

fn declaration_length(tokens: &[Token]) -> usize {
    let (mut depth, mut is_function) = (0, false);
    for (index, token) in tokens.iter().enumerate() {
        match &*token.text {
            "(" if depth == 0 => is_function |= index > 0 && !ATTRIBUTES.contains(&&*tokens[index - 1].text),
            "{" => depth += 1,
            "}" if depth == 0 => return index.max(1),
            "}" => {
                depth -= 1;
                let starts_another = tokens.get(index + 1).is_none_or(|next| next.is_word() || next.is("}"));
                if depth == 0 && is_function && starts_another {
                    return index + 1;
                }
            }
            ";" if depth == 0 => return index + 1,
            // A kernel is never inside braces, so the declaration before it is broken.
            "__global__" if depth > 0 && !tokens[index - 1].is("friend") => {
                return tokens[..index]
                    .iter()
                    .rposition(|it| it.is(";") || it.is("}") || it.is("{"))
                    .map_or(index, |end| end + 1);
            }
            _ => {}
        }
    }
    tokens.len()
}

/// The names that the tokens declare as types, in any scope.
pub fn type_names(tokens: &[Token]) -> FxHashSet<&str> {
    let (mut names, mut typedef_depth, mut depth) = (FxHashSet::default(), None, 0);
    for pair in tokens.windows(2) {
        match (&*pair[0].text, &*pair[1].text) {
            ("struct" | "class" | "union" | "enum" | "typename" | "using", name) => drop(names.insert(name)),
            ("typedef", _) => typedef_depth = Some(depth),
            (name, ";") if typedef_depth == Some(depth) => (_, typedef_depth) = (names.insert(name), None),
            ("{", _) => depth += 1,
            _ => {}
        }
        depth -= i32::from(pair[1].is("}"));
    }
    names
}

/// The grammar may take `cg::thread_block_tile<32> warp = ...` for two comparisons.
fn starts_with_a_sized_type(tokens: &[Token]) -> bool {
    let qualifiers = tokens.chunks_exact(2).take(8).take_while(|pair| pair[0].is_word() && pair[1].is("::")).count();
    matches!(
        &tokens[2 * qualifiers..],
        [_, open, _, close, name, equals, ..] if open.is("<") && close.is(">") && name.is_word() && equals.is("=")
    )
}

/// The text to parse, and where each token starts in it.
pub fn spell(tokens: &[Token], type_names: &FxHashSet<&str>) -> (String, Vec<usize>) {
    let (mut text, mut starts, mut open_lists) = (String::new(), Vec::with_capacity(tokens.len()), 0);
    let word = |index: usize| tokens.get(index).map_or("", |token| &*token.text);
    for (index, token) in tokens.iter().enumerate() {
        let (previous, next) = (word(index.wrapping_sub(1)), word(index + 1));
        open_lists += i32::from(token.is("(")) - i32::from(token.is(")"));
        // Some editors write a launch as `<< <grid, block >> >`.
        let is_joined = matches!((previous, word(index)), ("<<", "<") | (">>", ">"))
            || matches!((previous, word(index)), ("(", ")") | ("[", "]"))
            || (matches!(word(index), "[" | "]") && previous == word(index) && !token.follows_space)
            || (matches!(previous, "L" | "u8") && token.text.starts_with(['"', '\'']));
        if !is_joined {
            text.push(' ');
        }
        starts.push(text.len());
        // The grammar takes `float (*rows)[4]` for a call, unless something shows it to be a declaration.
        let points_to_rows =
            next == "(" && matches!(word(index + 2), "*" | "&") && word(index + 4) == ")" && word(index + 5) == "[";
        if matches!(previous, ";" | "{" | "}")
            && token.is_word()
            && !matches!(word(index), "return" | "else" | "template")
            && (points_to_rows || starts_with_a_sized_type(&tokens[index..]))
        {
            text.push_str("register ");
        }
        text.push_str(match (word(index), next) {
            // The grammar knows no default argument of `{}`, and no `friend` after another specifier.
            ("{", "}") if previous == "=" && open_lists > 0 => "",
            ("}", _) if previous == "{" && word(index.wrapping_sub(2)) == "=" && open_lists > 0 => "0",
            ("friend", _) if matches!(previous, "__device__" | "__host__" | "inline") => "",
            // Nor a lambda for the device.
            ("__device__" | "__host__", "(" | "{" | "__device__")
                if previous == "]" || (previous == "__host__" && word(index.wrapping_sub(2)) == "]") =>
            {
                ""
            }
            ("unsigned", "(" | "{") => "uint32_t",
            ("long", "(" | "{") if previous != "long" && previous != "unsigned" => "int64_t",
            ("short", "(" | "{") if previous != "unsigned" => "int16_t",
            (other, _) => other,
        });
        // The grammar cannot tell `(row) * (pitch)` from a cast. `(+row)` is no type, and has the same value.
        let is_type = next.ends_with("_t") || NUMBER_TYPES.contains(&next) || type_names.contains(next);
        let may_be_cast = token.is("(") && word(index + 2) == ")" && matches!(word(index + 3), "*" | "+" | "-" | "&");
        let opens_a_list = index > 0 && tokens[index - 1].is_word() && previous != "return";
        if may_be_cast && !is_type && !opens_a_list && tokens[index + 1].is_word() {
            text.push('+');
        }
    }
    (text, starts)
}
