// Choosing and dropping the file and its schema.

/** @type {(file: File) => void} */
function chooseFile(file) {
  setFile(file);
  document.body.classList.add("has-file");
  part("drop-title").textContent = "Drop another file, or choose one";
  part("file-name").textContent = visible(file.name);
  part("work").hidden = false;
  clearAnswer();
  preview();
}

/** @type {(schema: File | null) => void} */
function chooseSchema(schema) {
  setSchema(schema);
  preview();
}

/** @type {(files: FileList | null, choose: (file: File) => void) => void} */
function chooseFirst(files, choose) {
  const [first, ...rest] = files ?? [];
  if (!first) return;
  const word = `One file at a time: ${visible(first.name, 60)} was taken, and ${count(rest.length, "other")} left out.`;
  part("drop-note").replaceChildren(...(rest.length ? [notice("warning", [word])] : []));
  choose(first);
}

/**
 * The input is emptied, so that the same file can be chosen again once it has been mended.
 * @type {(id: string, choose: (file: File) => void) => void}
 */
function onFile(id, choose) {
  const input = byId(id, HTMLInputElement);
  input.onchange = () => {
    chooseFirst(input.files, choose);
    input.value = "";
  };
}

/**
 * The whole page takes a file, but for the button that takes a schema.
 * @param {DragEvent} event
 */
function onDrag(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  const isSchema = event.target instanceof Node && part("attach").contains(event.target);
  part("attach").classList.toggle("target", event.type === "dragover" && isSchema);
  part("drop").classList.toggle("target", event.type === "dragover" && !isSchema);
  if (event.type === "drop") chooseFirst(event.dataTransfer.files, isSchema ? chooseSchema : chooseFile);
}
