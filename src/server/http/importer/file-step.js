// The first step: choosing a file, or taking the template.

/** @type {(scene: Scene, onFile: (file: File) => void) => HTMLElement[]} */
function fileStep(scene, onFile) {
  const { draft, state, words } = scene;
  const said = make("div", { className: "stack", role: "alert" }, ...(canMatch(scene) ? [] : refusalNotices(scene)));
  const take = (/** @type {FileList | null | undefined} */ files) => {
    if (files?.length === 1) onFile(files[0]);
    else if (files?.length) said.replaceChildren(notice("warning", [words.oneFile]));
  };
  const input = make("input", { type: "file", name: "file", className: "unseen" });
  input.onchange = () => {
    take(input.files);
    // The same file may be chosen again once it has been mended.
    input.value = "";
  };
  const zone = make(
    "label",
    { className: "drop" },
    input,
    make("strong", {}, words.dropFile),
    make("span", {}, words.fileKinds(state.max_upload)),
    ...(state.edits.length ? [make("span", {}, words.editsAtStake(state.edits.length))] : []),
  );
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("dragging");
  };
  zone.ondragleave = () => zone.classList.remove("dragging");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("dragging");
    take(event.dataTransfer?.files);
  };
  const { schema } = state;
  if (!schema) return [said, zone];

  const item = (/** @type {Field} */ field) => {
    const mark = needsColumn(schema, field) ? [" ", make("small", {}, words.required)] : [];
    return make("li", {}, titleOf(schema, field.name), ...mark);
  };
  const list = make("ul", { ariaLabel: words.expected }, ...schema.fields.map(item));
  const template = button(words.template, () => draft.download("/template", words.templateName));
  const expected = make("div", {}, make("small", { ariaHidden: "true" }, words.expected), list);
  return [said, zone, make("div", { className: "expected" }, expected, template)];
}
