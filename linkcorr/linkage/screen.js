// Draws the `view` of screen.py, and sends back what the reviewer does.
// Whatever comes from the records or the reviewer enters the page as a text node, never as markup.

const KEYS = {
  y: "yes",
  n: "no",
  u: "unsure",
  b: "back",
  arrowleft: "back",
  arrowright: "forward",
};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function cell(pieces) {
  if (pieces === null) return element("td", {});
  if (pieces.every(([text]) => text === "")) return element("td", { className: "faint" }, "missing");
  const parts = pieces.map(([text, differs]) => (differs ? element("mark", {}, text) : text));
  return element("td", {}, ...parts);
}

function records(fields) {
  const heads = ["", "file a", "file b"].map((text) => element("th", { scope: "col" }, text));
  const rows = fields.map(({ name, a, b }) =>
    element("tr", {}, element("th", { scope: "row" }, name), cell(a), cell(b)),
  );
  return element("table", {}, element("tr", {}, ...heads), ...rows);
}

function contents(view) {
  if (view.fields === null) return element("p", {}, `All done. The answers are in ${view.file}.`);
  if (!view.reviewer) return element("p", {}, "Type your name and press Enter to begin.");
  return records(view.fields);
}

function render({ model, el }) {
  const button = (action, label) =>
    element("button", { name: action, tabIndex: -1 }, element("kbd", {}, action[0]), label);

  const name = element("input", { placeholder: "your name", ariaLabel: "reviewer" });
  const progress = element("progress", {});
  const count = element("span", { className: "count", role: "status" });
  const buttons = [
    button("yes", "Yes, the same"),
    button("no", "No"),
    button("unsure", "Unsure"),
    button("back", "Back"),
  ];
  const hint = element("span", { className: "faint hint" }, "Click here to use the keys");
  const problem = element("p", { className: "problem", role: "alert" });
  const pair = element("div", {});
  const screen = element(
    "div",
    { className: "linkcorr-review", tabIndex: 0 },
    element("header", {}, progress, count, name),
    element("nav", {}, ...buttons, hint),
    problem,
    pair,
  );
  screen.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes y and b as its own commands

  function send(action, more) {
    pair.ariaBusy = true;
    model.send({ turn: model.get("view").turn, action, ...more });
  }

  function draw() {
    const view = model.get("view");
    if (document.activeElement !== name) name.value = view.reviewer;
    Object.assign(progress, { max: view.size, value: view.answered });
    count.textContent = `${view.answered} of ${view.size} saved in ${view.file}`;
    problem.textContent = view.problem;
    pair.ariaBusy = false;
    pair.replaceChildren(contents(view));
    for (const own of buttons) {
      own.disabled = own.name === "back" ? !view.can_go_back : !(view.fields && view.reviewer);
      own.ariaPressed = own.name === view.earlier;
    }
  }

  name.addEventListener("change", () => send("name", { name: name.value }));
  screen.addEventListener("keydown", (event) => {
    if (event.target === name) {
      if (event.key === "Enter") screen.focus();
      return;
    }
    const action = KEYS[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    const isOff = buttons.some((own) => own.name === action && own.disabled);
    if (!event.repeat && !isOff) send(action); // a key that is held down answers one pair
  });
  for (const own of buttons) {
    own.addEventListener("click", () => {
      send(own.name);
      screen.focus();
    });
  }

  model.on("change:view", draw);
  draw();
  el.append(screen);
  return () => model.off("change:view", draw);
}

export default { render };
