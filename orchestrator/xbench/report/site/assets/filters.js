// The summary's filters. The address is their only state, so links, Back and reloads all agree.
"use strict";

// `filters` is a list of {field, values, words, optional}. `show` gets the chosen [field, value]s.
function xbenchFilters(form, filters, show) {
  let shown = null;

  function draw({ field, values, words, optional }, label, asked) {
    const lone = values.length === 1 && !asked;
    const options = lone ? [] : values.map((value) => new Option(words(value), value));
    if (asked && !values.includes(asked)) options.push(new Option(`${asked} (none)`, asked));
    label.control.replaceChildren(new Option(lone ? words(values[0]) : "all", ""), ...options);
    label.control.value = asked;
    label.hidden = lone && optional;
    return [field, asked];
  }

  function follow() {
    const asked = new URLSearchParams(location.search);
    const chosen = filters.map((one, i) => draw(one, labels[i], asked.get(one.field) ?? ""));
    if (shown === location.search) return;
    shown = location.search;
    show(chosen.filter(([, value]) => value));
  }

  function go(changes) {
    const address = new URL(location);
    for (const [field, value] of changes) {
      if (value) address.searchParams.set(field, value);
      else address.searchParams.delete(field);
    }
    history.pushState(null, "", address);
    follow();
  }

  const labels = filters.map(({ field }) => {
    const label = document.createElement("label");
    label.append(field, Object.assign(document.createElement("select"), { name: field }));
    return label;
  });
  form.append(...labels);
  form.addEventListener("change", ({ target }) => go([[target.name, target.value]]));
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    go(filters.map(({ field }) => [field, ""]));
  });
  addEventListener("popstate", follow);
  addEventListener("pageshow", follow);
  follow();
}
