// The page's request as a curl command.

/**
 * A name is quoted for the shell and again for curl. The key itself never goes to the clipboard.
 * @type {(upload: Upload, more: Record<string, string>, saveAs: string) => string}
 */
function asCurl(upload, more, saveAs) {
  const quoted = (/** @type {string} */ word) => `'${word.replaceAll("'", "'\\''")}'`;
  /** @type {(name: string, file: File) => string} */
  const field = (name, file) => {
    const path = file.name.replace(STEERING, "?");
    return `-F ${quoted(`${name}=@${/^\w[\w.-]*$/.test(path) ? path : `"./${path.replace(/["\\]/g, "\\$&")}"`}`)}`;
  };
  const words = [
    "curl --fail-with-body",
    upload.key && '-H "Authorization: Bearer $KEY"',
    field("file", upload.file),
    upload.schema && field("schema", upload.schema),
    `-o ${quoted(saveAs)}`,
    quoted(uploadUrl("v1/ingest", upload, more).href),
  ];
  return words.filter(Boolean).join(" ");
}

async function copyCurl() {
  try {
    await navigator.clipboard.writeText(part("curl").textContent ?? "");
    part("copied").textContent = "Copied";
  } catch {
    // There is no clipboard for a page that came over plain HTTP from another machine.
    getSelection()?.selectAllChildren(part("curl"));
    part("copied").textContent = "Selected; copy it with your keyboard";
  }
}
