// Runs the extension against a stand-in for VS Code, and prints the texts that it would show for one file.
// Arguments: the extension's folder, the regraft program, the file, and the name of a test in it.
"use strict";
const Module = require("module");
const [folder, path, file, test] = process.argv.slice(2);

const anything = new Proxy(function () {}, {
  get: (_, name) => (name === "then" ? undefined : anything), // it is no promise
  apply: () => anything,
  construct: () => anything,
});
const having = (members) => new Proxy(members, { get: (_, name) => members[name] ?? anything });
const uri = require("url").pathToFileURL(file);
const document = { uri, languageId: "regraft", version: 1, getText: () => require("fs").readFileSync(file, "utf8") };
const seen = {};
const commands = {};
let hovers;

const vscode = having({
  MarkdownString: function (value) {
    seen.hover = value;
  },
  commands: { registerCommand: (name, run) => ((commands[name] = run), anything) },
  languages: having({ registerHoverProvider: (_, provider) => ((hovers = provider), anything) }),
  window: having({
    showWarningMessage: (message) => void (seen.message = message),
    withProgress: (_, run) => run(),
  }),
  workspace: having({
    getConfiguration: () => ({ get: () => path }),
    workspaceFolders: [],
    textDocuments: [document],
  }),
});
const load = Module._load;
Module._load = (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest));

async function main() {
  const extension = require(`${folder}/extension.js`);
  await extension.activate({ subscriptions: [] });
  await hovers.provideHover(document, { line: 1, character: 5 });
  await commands["regraft.test"](uri.toString(), test);
  await extension.deactivate();
  console.log(JSON.stringify(seen));
}

main();
