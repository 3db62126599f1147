//! `editor`, and what a real Vim and a real clangd make of its files.

mod support;

use std::{collections::BTreeMap, env, fs, os::unix::fs::symlink, path::PathBuf, time::SystemTime};

use serde_json::{Value, json};
use support::{
    Folder, Ran, repository,
    vim::{Plugin, Vim},
};
use walkdir::WalkDir;

const RULES: [&str; 3] = ["AGENTS.md", ".cursor/rules/cuda.mdc", ".windsurfrules"];
const SNIPPETS: &str = ".vscode/cuda100.code-snippets";

fn workspace() -> Folder {
    let folder = Folder::new();
    folder.write("Cargo.toml", "");
    folder.write("README.md", "<!-- generated: progress -->\n<!-- /generated -->\n");
    folder.write("docs/conventions.md", &fs::read_to_string(repository().join("docs/conventions.md")).unwrap());
    for name in ["template", "crates", "xtask"] {
        symlink(repository().join(name), folder.path.join(name)).unwrap();
    }
    folder.xtask(&["refresh"]).gives(0, "");
    folder
}

fn editor(folder: &Folder) -> Ran {
    let home = folder.path.join("home");
    let environment = [("HOME", home.to_str().unwrap()), ("XDG_CONFIG_HOME", "")];
    folder.xtask_with(&environment, &["editor", "vim", "neovim", "vscode", "clangd", "rules"])
}

fn times(folder: &Folder) -> BTreeMap<PathBuf, SystemTime> {
    let entries = WalkDir::new(&folder.path).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), entry.metadata().unwrap().modified().unwrap())).collect()
}

#[test]
fn what_the_user_has_stays_and_a_second_run_changes_nothing() {
    let folder = workspace();
    let untouched = [
        ("home/.vim/UltiSnips/cuda.snippets", "snippet kern\nmine\nendsnippet\n"),
        ("home/.vim/snippets/cuda/cuda100.snippets", "snippet kern\n\tmine\n"),
        (".vscode/settings.json", "{\n  // Mine.\n  \"editor.tabSize\": 2,\n}"),
        (SNIPPETS, "{ /* Mine. */ }"),
    ];
    let added_to = [(".clangd", "\u{feff}CompileFlags:\r\n  Add: [-DMINE]"), ("AGENTS.md", "# Mine\n\nBe brief.\n")];
    untouched.iter().chain(&added_to).for_each(|(name, text)| folder.write(name, text));
    editor(&folder).gives(0, "Kept     .vscode/cuda100.code-snippets").gives(0, "Updated  AGENTS.md");
    untouched.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
    added_to.iter().for_each(|(name, text)| assert!(folder.read(name).starts_with(text), "{name}"));
    assert!(folder.read(".clangd").contains("-xcuda") && folder.read("AGENTS.md").contains("## Kernels"));
    assert!(folder.has("home/.config/nvim/UltiSnips/cuda/cuda100.snippets"));

    let before = times(&folder);
    editor(&folder).gives(0, "Current  .clangd");
    assert_eq!(times(&folder), before);
}

#[test]
fn our_own_lines_follow_a_moved_workspace_until_they_are_edited() {
    let (first, moved) = (workspace(), workspace());
    editor(&first).gives(0, "Wrote    .clangd");
    let around = |ours: &str| format!("Index:\n  Background: Skip\n{ours}---\nHover:\n  ShowAKA: true\n");
    moved.write(".clangd", &around(&first.read(".clangd")));
    editor(&moved).gives(0, "Updated  .clangd");
    assert!(!moved.read(".clangd").contains(first.path.to_str().unwrap()));
    assert!(moved.read(".clangd").starts_with("Index:") && moved.read(".clangd").ends_with("ShowAKA: true\n"));

    let edited = first.read(".clangd").replace("c++14", "c++17");
    moved.write(".clangd", &edited);
    editor(&moved).gives(0, "Kept     .clangd");
    assert_eq!(moved.read(".clangd"), edited);
}

#[test]
fn a_file_that_cannot_be_read_is_left_and_the_rest_are_written() {
    let folder = workspace();
    fs::write(folder.path.join(".clangd"), b"# Gr\xf6\xdfe\n").unwrap();
    editor(&folder).gives(1, ".clangd as UTF-8");
    assert_eq!(fs::read(folder.path.join(".clangd")).unwrap(), b"# Gr\xf6\xdfe\n");
    assert!(folder.has("AGENTS.md"));
}

#[test]
fn a_code_fence_that_would_hide_the_rules_is_named() {
    let folder = workspace();
    for text in ["# Mine\n\n```sh\ncargo test", "# Mine\n\n~~~\n```\n"] {
        folder.write("AGENTS.md", text);
        editor(&folder).gives(1, "AGENTS.md:3: this code fence is never closed");
        assert_eq!(folder.read("AGENTS.md"), text);
    }
    folder.write("AGENTS.md", "```sh\ncargo test\n```");
    editor(&folder).gives(0, "Updated  AGENTS.md");
    folder.write("AGENTS.md", &folder.read("AGENTS.md").replace("test\n```", "test"));
    folder.xtask(&["check"]).gives(1, "AGENTS.md:1: this code fence is never closed");
}

#[test]
fn the_rules_follow_the_conventions() {
    let folder = workspace();
    editor(&folder).gives(0, "");
    assert!(folder.read(RULES[1]).starts_with("---\ndescription: ") && folder.read(RULES[1]).contains("**/*.cu,"));
    assert!(folder.read(RULES[2]).chars().count() <= 6000, "Windsurf reads no more than that");

    folder.write("docs/conventions.md", "Be [kind](kind.md).\n");
    fs::remove_file(folder.path.join(RULES[2])).unwrap();
    folder.xtask(&["check"]).gives(1, "AGENTS.md is out of date").gives(1, "cuda.mdc is out of date");
    folder.xtask(&["refresh"]).gives(0, "");
    folder.xtask(&["check"]).gives(0, "");
    assert!(folder.read(RULES[0]).contains("Be [kind](docs/kind.md).") && !folder.has(RULES[2]));
}

/// Uses every CUDA snippet. Each warp sums its 32 inputs, and the block hands the sums out in reverse.
const TYPED: &str = "constexpr int kBlockSize = 64;\r\
    dev\t\ttwice\t\treturn 2 * x;\x1bGo\
    kern\tsums\t\tshare\t\x1bGO\
    ii\t\t\t\x1bGO\
    float total = 0;\r\
    stride\tj\t\ttotal += twice(in[j]);\x1bGO\
    warpsum\ttotal\t\x1bGO\
    tile[tid\t\t] = total;\r\
    sync\t\x1bGO\
    if (i < n) out[i] = tile[bdim\t\t - 1 - tid\t\t] + bid\t\t;\x1bGo\
    kern\taxes\t\tii\trow\ty\t\x1bGO\
    ix\ta\t\x1bGOiy\tb\t\x1bGOiz\tc\t\x1bGOixy\td\te\t\x1bGOixz\tf\tg\t\x1bGOiyz\th\tk\t\x1bGOixyz\t\x1bGO\
    if (row + a + b + c + d + e + f + g + h + k + x + y + z < n) out[0] = in[0];\x1bGo\
    void run(int blocks, const float* in, float* out, int n) {\rcall\tsums\t\x1bGo}";

#[test]
#[ignore = "needs Vim with UltiSnips and SnipMate, and nvcc; .ci/run runs it"]
fn every_snippet_expands_in_vim_to_code_that_compiles_and_runs() {
    let vim = Vim::with_snippets();
    let [source, by_snipmate] = [Plugin::UltiSnips, Plugin::SnipMate].map(|it| vim.type_in(it, "typed.cu", TYPED));
    assert_eq!(source, by_snipmate);
    assert!(source.contains("const int row = blockIdx.y * blockDim.y + threadIdx.y;"), "{source}");
    let nvcc = env::var("NVCC").unwrap_or("nvcc".into());
    vim.home.succeed(&nvcc, &["-Werror=all-warnings", "-Wno-deprecated-gpu-targets", "-std=c++14", "-c", "typed.cu"]);
    let probe = "probe typed.cu --kernel sums --grid 2 --block 64 -- 300 300 300";
    vim.home.xtask(&probe.split(' ').collect::<Vec<_>>()).gives(0, "no faults");

    let folder = workspace();
    editor(&folder).gives(0, "");
    let json: String = folder.read(SNIPPETS).lines().filter(|line| !line.starts_with("//")).collect();
    for snippet in serde_json::from_str::<BTreeMap<String, Value>>(&json).unwrap().values() {
        let trigger = format!("{}\t", snippet["prefix"].as_str().unwrap());
        assert!(snippet["scope"] == "rust" || TYPED.contains(&trigger), "{trigger} is not tried");
    }
}

#[test]
#[ignore = "needs Vim with UltiSnips and SnipMate; .ci/run runs it"]
fn the_snippets_extend_cpp_and_give_way_to_the_users_own() {
    let vim = Vim::with_snippets();
    vim.home.write(".vim/snippets/cpp.snippets", "snippet hello\n\tfrom cpp\n");
    assert_eq!(vim.type_in(Plugin::SnipMate, "a.cuh", "hello\t"), "from cpp\n");
    vim.home.write(".vim/UltiSnips/cpp.snippets", "snippet hello\nalso from cpp\nendsnippet\n");
    vim.home.write(".vim/UltiSnips/cuda.snippets", "snippet kern\nmine\nendsnippet\n");
    assert_eq!(vim.type_in(Plugin::UltiSnips, "a.cuh", "hello\t kern\t"), "also from cpp mine\n");
}

fn clangd(folder: &Folder, script: &str, argument: &str) -> Ran {
    let clangd = env::var("CLANGD").unwrap_or("clangd".into());
    folder.run("sh", &[], &["-c", &format!("\"$0\" {script}"), &clangd, argument])
}

/// A line past the end spares it trying every refactoring at every token. The whole file is still diagnosed.
fn check(folder: &Folder, file: &str) -> Ran {
    clangd(folder, "--check=\"$1\" --check-lines=99999", file)
}

#[test]
#[ignore = "needs clangd; .ci/run runs it"]
fn clangd_finds_no_error_in_any_day() {
    let (folder, mut files) = (workspace(), Vec::new());
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.depth() != 1 || entry.file_name().as_encoded_bytes().starts_with(b"day");
    for entry in WalkDir::new(repository()).into_iter().filter_entry(is_wanted).map(Result::unwrap) {
        if entry.path().extension().is_some_and(|it| it == "cu" || it == "cuh") {
            let name = entry.path().strip_prefix(repository()).unwrap().to_str().unwrap().to_owned();
            folder.write(&name, &fs::read_to_string(entry.path()).unwrap());
            files.push(name);
        }
    }
    let headers = ["cuda.h", "cuda_fp16.h", "cuda_runtime.h", "device_launch_parameters.h", "math_constants.h"];
    let practice = headers.map(|name| format!("#include <{name}>\n")).concat()
        + "#include \"../../day001/src/vector_add.cuh\"
           __global__ void k(half* x) { x[kBlockSize] = __hadd(x[0], __float2half(CUDART_PI_F)); }";
    folder.write("practice/day001/vector_add.cu", &practice);
    files.push("practice/day001/vector_add.cu".to_owned());
    folder.write(".clangd", "CompileFlags:\n  Add: [-Wall]\n");
    editor(&folder).gives(0, "");
    assert!(files.len() > 80);
    for file in files {
        let ran = check(&folder, &file).gives(0, "0 errors");
        assert!(!ran.stderr.contains("config error") && !ran.stderr.contains("config warning"), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs clangd; .ci/run runs it"]
fn clangd_completes_and_finds_a_true_error() {
    let folder = workspace();
    editor(&folder).gives(0, "");
    folder.write("k.cu", "void host();\n__global__ void k(int* a) { a[threadIdx.w] = 0; host(); }\n");
    let ran = check(&folder, "k.cu");
    assert!(ran.stderr.contains("no member named 'w'") && ran.stderr.contains("2 errors"), "{}", ran.stderr);

    let text = "#include <cuda100/warp.cuh>\n__global__ void k() {\nblockDim.\n;atomicA\n;primitives::\n}";
    let uri = format!("file://{}/k.cu", folder.path.display()).replace(' ', "%20").replace('é', "%C3%A9");
    for (line, wanted) in [(2, "z"), (3, "atomicAdd"), (4, "lane_index")] {
        let position = json!({ "line": line, "character": text.lines().nth(line).unwrap().len() });
        let document = json!({ "uri": uri, "languageId": "cuda-cpp", "version": 1, "text": text });
        let session = [
            json!({ "id": 1, "method": "initialize", "params": { "capabilities": {} } }),
            json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
            json!({ "id": 2, "method": "textDocument/completion", "params": { "textDocument": { "uri": uri }, "position": position } }),
            json!({ "id": 3, "method": "shutdown" }),
            json!({ "method": "exit" }),
        ];
        let frame = |mut message: Value| {
            message["jsonrpc"] = "2.0".into();
            format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
        };
        folder.write("session", &session.map(frame).concat());
        let ran = clangd(&folder, "--sync <\"$1\"", "session").gives(0, &format!("\"filterText\":\"{wanted}\""));
        assert!(!ran.stdout.contains("cuda100_"), "it would include a header of the emulator's: {}", ran.stdout);
    }
}
