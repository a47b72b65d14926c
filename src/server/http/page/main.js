// What each control does.

/** @type {(id: string, act: () => unknown) => void} */
function onSubmit(id, act) {
  part(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

part("key").oninput = noteKeyUnchecked;
onSubmit("key-form", () => {
  checkKey();
  preview();
});

onFile("file", chooseFile);
onFile("schema", chooseSchema);
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) addEventListener(type, onDrag);

part("tidy").onchange = () => replaceOption("tidy", byId("tidy", HTMLInputElement).checked ? ["all"] : []);
onSubmit("option-form", setTypedOption);

part("rows").append(rowsGrid.element);
part("rejects-grid").append(rejectsGrid.element);
part("all-rejects").onclick = showAllRejects;
part("rejects-csv").onclick = () => downloadRejects("csv");
part("rejects-xlsx").onclick = () => downloadRejects("xlsx");

part("output").replaceChildren(...OUTPUTS.map(({ label, name }) => new Option(label, name)));
part("output").onchange = part("guard").onchange = showOutput;
onSubmit("download-form", downloadRows);
part("copy").onclick = copyCurl;

checkKey();
offerOptions();
