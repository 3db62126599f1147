//! Finds where device code calls the host's functions or reads its variables.

use std::{cell::OnceCell, collections::HashSet};

use super::{Dialect, Refusal, library};
use crate::translate::{
    names::Names,
    outline::{Declaration, Kind, Side},
    tokens::Tokens,
};

/// Their operands never run.
const UNEVALUATED: [&str; 5] = ["sizeof", "decltype", "alignof", "noexcept", "__typeof__"];
const INTEGERS: [&str; 9] =
    ["int", "unsigned", "long", "short", "size_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];

/// nvcc only warns of a `__host__ __device__` function that does so, and then drops the code that calls it.
pub fn uses(names: &Names<'_>, functions: &[&Declaration], dialect: Dialect) -> Vec<Refusal> {
    let tokens = names.tokens;
    let opens_std = (0..tokens.len()).any(|index| tokens.at(index) == "std" && tokens.previous(index) == "namespace");
    let checker = Checker { names, tokens, dialect, opens_std, shipped: OnceCell::new() };
    functions.iter().flat_map(|function| checker.function(function)).collect()
}

struct Checker<'a> {
    names: &'a Names<'a>,
    tokens: &'a Tokens<'a>,
    dialect: Dialect,
    /// The file says `using namespace std`.
    opens_std: bool,
    shipped: OnceCell<HashSet<&'a str>>,
}

impl Checker<'_> {
    fn function(&self, function: &Declaration) -> Vec<Refusal> {
        let tokens = self.tokens;
        let uses: HashSet<usize> = self.names.uses(function, function.range.clone()).into_iter().collect();
        let (mut refusals, mut index) = (Vec::new(), function.head.start);
        while index < function.range.end {
            let (word, is_in_body) = (tokens.at(index), index > function.head.end);
            let cause = match word {
                _ if UNEVALUATED.contains(&word) => {
                    index = tokens.partner(index + 1);
                    None
                }
                "throw" | "try" if is_in_body => {
                    Some("device code has no exceptions. Use `assert`, or set a flag.".into())
                }
                "__shared__" => self.shared_initializer(index),
                _ if tokens.previous(index) == "::" && tokens.previous(index - 1) == "std" => {
                    self.standard(function, index)
                }
                _ if is_in_body && matches!(tokens.previous(index), "." | "->") => self.member(index),
                _ if is_in_body && uses.contains(&index) => self.free(function, index),
                _ => None,
            };
            refusals.extend(cause.map(|cause| (index, cause)));
            index += 1;
        }
        refusals
    }

    fn shared_initializer(&self, keyword: usize) -> Option<String> {
        let rest = self.tokens.outermost(keyword..self.tokens.len()).map(|index| self.tokens.at(index));
        let mut declaration = rest.take_while(|word| !matches!(*word, ";" | "<" | "}"));
        let cause =
            "a `__shared__` variable cannot have an initializer. Set it from the kernel, then call `__syncthreads()`.";
        declaration.any(|word| word == "=").then(|| cause.to_owned())
    }

    /// The token after a name and its template arguments.
    fn after(&self, name: usize) -> usize {
        if self.tokens.at(name + 1) != "<" {
            return name + 1;
        }
        let mut depth = 0;
        for index in self.tokens.outermost(name + 1..self.tokens.len()) {
            match self.tokens.at(index) {
                "<" => depth += 1,
                ">" if depth == 1 => return index + 1,
                ">" => depth -= 1,
                ";" | "{" | ")" | "]" | "}" => break,
                _ => {}
            }
        }
        name + 1
    }

    fn is_called(&self, name: usize) -> bool {
        self.tokens.at(self.after(name)) == "("
    }

    /// Whether the emulator's headers have a function of this name, which may be the one meant.
    fn is_shipped(&self, word: &str) -> bool {
        self.shipped.get_or_init(|| self.tokens.shipped_functions().collect()).contains(word)
    }

    fn is_for_host(&self, function: &Declaration) -> bool {
        let is_relaxed = self.dialect.relaxed_constexpr && function.says(self.tokens, "constexpr");
        let is_generated = self.tokens.previous(function.head.end) == "default";
        function.is_function() && function.side == Side::Host && !is_relaxed && !is_generated
    }

    fn member(&self, index: usize) -> Option<String> {
        let name = self.tokens.at(index);
        let mut members = self.names.declarations(name).filter(|it| self.names.owner(it).is_some()).peekable();
        let is_refused = members.peek().is_some() && self.is_called(index) && members.all(|it| self.is_for_host(it));
        (is_refused && !self.is_shipped(name)).then(|| host_function(name))
    }

    fn free(&self, function: &Declaration, index: usize) -> Option<String> {
        let (tokens, name) = (self.tokens, self.tokens.at(index));
        // Another class's members are out of sight, unless they are inherited or named in full.
        let sees_members = self.names.owner(function).is_some() || tokens.previous(index) == "::";
        let is_visible = |it: &&Declaration| sees_members || self.names.owner(it).is_none();
        let mut visible = self.names.declarations(name).filter(is_visible);
        let Some(first) = visible.clone().next() else { return self.undeclared(function, index) };
        match first.kind {
            Kind::Class => self.construction(first, index),
            Kind::Variable if visible.all(|it| self.is_host_variable(it, function, index)) => Some(format!(
                "`{name}` is in the host's memory, which device code cannot reach. Pass it as an argument, or declare it \
                 `__constant__` or `__device__`."
            ))
            .filter(|_| tokens.previous(index) != "::" || !self.is_shipped(name)),
            Kind::Function { .. } if !self.is_called(index) => None,
            Kind::Function { .. } if visible.clone().all(|it| it.side == Side::Kernel) => {
                Some(format!("`{name}` is a kernel, which only a launch can start. Move its work to a `__device__` function."))
            }
            Kind::Function { .. } if visible.all(|it| self.is_for_host(it)) => {
                (!library::is_callable(name) && !self.is_shipped(name)).then(|| host_function(name))
            }
            // `using std::swap;`
            Kind::Other if tokens.previous(first.names[0].wrapping_sub(1)) == "std" => self.standard(function, index),
            _ => None,
        }
    }

    fn undeclared(&self, function: &Declaration, index: usize) -> Option<String> {
        let (tokens, name) = (self.tokens, self.tokens.at(index));
        let is_qualified = tokens.previous(index) == "::" && tokens.is_word(index.wrapping_sub(2));
        let is_from_std = library::cpp_name(name).is_some() || name == "numeric_limits";
        match library::c_function(name) {
            _ if is_qualified => None,
            Some(cure) if self.is_called(index) => Some(host_only(name, cure)),
            _ if self.opens_std && is_from_std && !self.is_shipped(name) => self.standard(function, index),
            _ => self.integer_math(function, index),
        }
    }

    /// A name of namespace `std`.
    fn standard(&self, function: &Declaration, index: usize) -> Option<String> {
        let (tokens, name, after) = (self.tokens, self.tokens.at(index), self.after(index));
        let is_libcudacxx = tokens.at(index.wrapping_sub(4)) == "cuda" && tokens.at(index.wrapping_sub(3)) == "::";
        if is_libcudacxx || tokens.at(index.wrapping_sub(3)) == "using" {
            return None;
        }
        let (is_in_body, is_strict) = (index > function.head.end, !self.dialect.relaxed_constexpr);
        let is_called =
            is_in_body && (tokens.at(after) == "(" || tokens.at(after) == "::" && tokens.at(after + 2) == "(");
        let is_local = is_in_body && tokens.is_word(after);
        // A variable of such a type is harmless until one of the type's functions is called.
        let is_operated_on = || {
            let variable = (after..function.range.end).find(|&it| !matches!(tokens.at(it), "&" | "*" | "const"));
            let is_operand =
                |it: usize| tokens.at(it + 1) == "[" || tokens.at(it + 1) == "." && tokens.at(it + 3) == "(";
            let variable = variable.filter(|&it| tokens.is_word(it) && (it == after || tokens.at(after) != "*"));
            variable.is_some_and(|first| {
                (first + 1..function.range.end).any(|it| tokens.at(it) == tokens.at(first) && is_operand(it))
            })
        };
        let cure = match (library::constexpr(name), library::cpp_name(name).or(library::c_function(name))) {
            (Some(cure), _) => Some(cure).filter(|_| is_strict && is_called),
            (_, Some(library::CONTAINER)) => {
                Some(library::CONTAINER).filter(|_| is_local || is_called || is_operated_on())
            }
            (_, Some(cure)) => Some(cure).filter(|_| is_in_body),
            _ if name == "array" => Some(library::CONTAINER).filter(|_| is_strict && is_operated_on()),
            _ if library::is_callable(name) => return self.integer_math(function, index),
            _ => Some(library::OWN_FUNCTION).filter(|_| is_strict && is_in_body && tokens.at(after) == "("),
        };
        cure.map(|cure| host_only(&format!("std::{name}"), cure))
    }

    /// `sqrt(n)` of an integer picks a template of the host's library.
    fn integer_math(&self, function: &Declaration, index: usize) -> Option<String> {
        let (tokens, name, argument) = (self.tokens, self.tokens.at(index), self.tokens.at(index + 2));
        let is_simple_call = tokens.at(index + 1) == "(" && tokens.is_word(index + 2) && tokens.at(index + 3) == ")";
        if self.dialect.relaxed_constexpr || !is_simple_call || !library::takes_no_integer(name) {
            return None;
        }
        let is_declared = |&it: &usize| tokens.at(it) == argument && tokens.is_word(it - 1);
        let mut types = (function.head.start + 1..index).filter(is_declared).map(|it| tokens.previous(it)).peekable();
        let is_integer = types.peek().is_some() && types.all(|it| INTEGERS.contains(&it));
        is_integer.then(|| format!("`{name}` of an integer runs only on the host. Use `{name}(float({argument}))`."))
    }

    /// Only where no copy can be meant: with no argument, or with several.
    fn construction(&self, class: &Declaration, index: usize) -> Option<String> {
        let (tokens, name, after) = (self.tokens, self.tokens.at(index), self.after(index));
        let is_named = tokens.is_word(after);
        let open = after + usize::from(is_named);
        let constructs = match tokens.at(open) {
            ";" => {
                is_named
                    && !tokens.contains(index.saturating_sub(2)..index, "__shared__")
                    && tokens.previous(index) != "typedef"
            }
            "(" | "{" => tokens.outermost(open + 1..tokens.partner(open)).any(|it| tokens.at(it) == ","),
            _ => false,
        };
        let is_constructor = |it: &&Declaration| it.is_function() && it.class.is_some() && !it.says(tokens, "~");
        let mut constructors = self.names.declarations(name).filter(is_constructor).peekable();
        let is_refused = constructors.peek().is_some() && constructors.all(|it| self.is_for_host(it));
        (constructs && is_refused && class.name(tokens) == name).then(|| host_function(&format!("{name}::{name}")))
    }

    fn is_host_variable(&self, variable: &Declaration, user: &Declaration, index: usize) -> bool {
        let (tokens, says) = (self.tokens, |word: &str| variable.says(self.tokens, word));
        let is_field = variable.class.is_some() && !says("static");
        if variable.kind != Kind::Variable || variable.side != Side::Host || is_field || says("texture") {
            return false;
        }
        if says("[") {
            // The compiler itself may read a constant array.
            let statement =
                (user.head.end..index).rev().map(|it| tokens.at(it)).take_while(|it| !matches!(*it, ";" | "{" | "}"));
            let has_fixed_index = tokens.at(index + 2).starts_with(|c: char| c.is_ascii_digit());
            let is_folded = statement.into_iter().any(|word| {
                matches!(word, "constexpr" | "static_assert" | "__shared__" | "case")
                    || matches!(word, "const" | "<") && has_fixed_index
            });
            return !(says("constexpr") && (is_folded || user.says(tokens, "constexpr")));
        }
        // A constant is copied into device code, if the compiler knows its value.
        let is_computed = |it: usize| {
            let word = tokens.at(it);
            let mut functions = self.names.declarations(word).peekable();
            let is_plain =
                functions.peek().is_some() && functions.all(|it| it.is_function() && !it.says(tokens, "constexpr"));
            tokens.at(it + 1) == "(" && !variable.names.contains(&it) && (is_plain || library::is_math(word))
        };
        !says("constexpr")
            && (!says("const") || says("*") || variable.names.len() == 1 && variable.range.clone().any(is_computed))
    }
}

fn host_function(name: &str) -> String {
    format!("`{name}` is a host function, which device code cannot call. Declare it `__host__ __device__`.")
}

fn host_only(name: &str, cure: &str) -> String {
    format!("`{name}` runs only on the host. In device code, use {cure}.")
}
