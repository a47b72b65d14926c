// Each column's profile: a small histogram, or else its commonest values.

const TOP_VALUES_SHOWN = 4;

/** @type {(value: Scalar) => string} */
const spelt = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @type {(value: Scalar) => string} */
const brief = (value) => visible(spelt(value), 26);

/**
 * A bar is never too low to be seen, unless its bin is empty.
 * @type {(bins: Bin[]) => HTMLElement}
 */
function histogramOf(bins) {
  const highest = Math.max(...bins.map((bin) => bin.count));
  const told = bins.map(({ from, to, count: values }) => `${brief(from)} to ${brief(to)}: ${count(values, "value")}`);
  const bars = bins.map((bin, at) => {
    const bar = make("span", { title: told[at] ?? "" });
    bar.style.height = bin.count ? `max(2px, ${(100 * bin.count) / highest}%)` : "0";
    return bar;
  });
  return make("div", { className: "histogram", role: "img", ariaLabel: told.join("; ") }, ...bars);
}

/** @type {(top: Profile["top"]) => HTMLElement} */
function commonestOf(top) {
  const items = top.slice(0, TOP_VALUES_SHOWN).map(({ value, count: times }) => {
    const item = make("li", {}, make("bdi", {}, brief(value)), make("span", {}, times.toLocaleString("en")));
    item.style.setProperty("--share", `${(100 * times) / (top[0]?.count ?? times)}%`);
    return item;
  });
  return make("ol", { className: "commonest", ariaLabel: "The commonest values" }, ...items);
}

/** @type {(name: string, profile: Profile) => HTMLElement} */
function profileItem(name, { min, max, mean, distinct, estimated, top, histogram }) {
  const facts = [`${estimated ? "about " : ""}${distinct.toLocaleString("en")} distinct`];
  if (mean !== null) facts.push(`mean ${+Number(spelt(mean)).toPrecision(6)}`);
  const range = make("p", { className: "range note" }, make("bdi", {}, brief(min)), make("bdi", {}, brief(max)));
  const picture = histogram.length ? [histogramOf(histogram), range] : top.length ? [commonestOf(top)] : [];
  const title = make("h3", {}, make("bdi", {}, visible(name, 60)));
  return make("li", {}, title, make("p", { className: "note" }, facts.join(" · ")), ...picture);
}

/** @type {(columns: Column[]) => void} */
function showProfiles(columns) {
  const items = columns
    .slice(0, MOST_COLUMNS)
    .flatMap(({ name, profile }) => (profile ? profileItem(name, profile) : []));
  part("profile-list").replaceChildren(...items);
  part("profiles").hidden = !items.length;
}
