// The dashboard's page for importing a character card.

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export default function mount(element) {
  const file = make("input", { type: "file", accept: ".png,.json,.charx", required: true });
  const pronouns = make("input", { placeholder: "unchanged" });
  const button = make("button", { className: "primary" }, "Make her this character");
  const outcome = make("div", { role: "status" });
  const about = "A card replaces her name, soul and lore. Her memory stays, and she is backed up first.";
  const form = make(
    "form",
    { className: "card stack" },
    make("p", { className: "muted" }, about),
    make("label", {}, "Card (PNG, JSON or CHARX)", file),
    make("label", {}, "Pronouns", pronouns),
    button,
    outcome,
  );
  const show = (lines) => outcome.replaceChildren(...lines.map((line) => make("p", {}, line)));

  form.onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    show(["Importing…"]);
    try {
      const query = new URLSearchParams({ pronouns: pronouns.value });
      const response = await fetch(`/personas/card?${query}`, { method: "POST", body: file.files[0] });
      const answer = await response.json();
      show(response.ok ? answer : [answer.detail]);
    } catch {
      show(["She did not answer. Check that she is running, and that the file has under 50 MB."]);
    }
    button.disabled = false;
  };
  element.append(form);
}
