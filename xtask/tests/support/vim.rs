//! A real Vim, with Debian's packages of the snippet plugins.

use super::Folder;

#[derive(Clone, Copy, Debug)]
pub enum Plugin {
    UltiSnips,
    SnipMate,
}

pub struct Vim {
    pub home: Folder,
}

impl Vim {
    /// A new home folder, after `editor vim`.
    pub fn with_snippets() -> Vim {
        let home = Folder::new();
        home.xtask_with(&[("HOME", home.path.to_str().unwrap())], &["editor", "vim"]).gives(0, "Wrote");
        Vim { home }
    }

    /// What a new file holds after these keys are typed in insert mode. Tab expands a snippet, or goes to its next field.
    pub fn type_in(&self, plugin: Plugin, file: &str, keys: &str) -> String {
        // Debian loads both plugins. Its older releases keep them in `addons`.
        let without = match plugin {
            Plugin::UltiSnips => "loaded_snips",
            Plugin::SnipMate => "did_plugin_ultisnips",
        };
        let vimrc = format!(
            "set nocompatible noswapfile encoding=utf-8 runtimepath+=/usr/share/vim/addons,/usr/share/vim/addons/after
             filetype on
             let g:{without} = 1
             let g:UltiSnipsJumpForwardTrigger = '<tab>'"
        );
        let quits = "\x1b\x1b:wq\r\x1b:cquit\r";
        for (name, text) in [("vimrc", &*vimrc), ("keys", &format!("i{keys}{quits}")), (file, "")] {
            self.home.write(name, text);
        }
        let environment = [("HOME", self.home.path.to_str().unwrap()), ("TERM", "dumb"), ("LC_ALL", "C.UTF-8")];
        self.home.run("vim", &environment, &["--not-a-term", "-u", "vimrc", "-s", "keys", file]).gives(0, "");
        self.home.read(file)
    }
}
