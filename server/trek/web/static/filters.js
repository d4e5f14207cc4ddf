// The boxes above a list of games, which always show the filters that are in force.
import { find } from "./dom.js";

/** On the server, which does the filtering. A live update may bring a form at any time. */
export function sendFilters() {
  // Back brings a page back as it was left, with the filters that led away from it.
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) for (const form of document.forms) form.reset();
  });
  addEventListener("input", ({ target }) => {
    const field = target instanceof HTMLElement && target.dataset.clears;
    const box = field && document.querySelector(`select[name=${field}]`);
    if (box instanceof HTMLSelectElement) box.value = "";
  });
  addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
}

/** In a published site, by the address's hash and each row's marks. @param {HTMLFormElement} form */
export function filterRows(form) {
  const boxes = [...form.querySelectorAll("select")];
  const chosen = () => boxes.filter((box) => box.value);
  const show = () => {
    const address = new URLSearchParams(location.hash.slice(1));
    for (const box of boxes) {
      box.value = address.get(box.name) ?? "";
      box.selectedIndex = Math.max(box.selectedIndex, 0);
    }
    const opponent = find("[name=opponent]", HTMLSelectElement, form).value;
    const against = opponent && `@${opponent}`;
    const wanted = chosen()
      .filter(({ name }) => name !== "winner" || opponent)
      .map(({ name, value }) => `${name}=${value}${/result|winner/.test(name) ? against : ""}`);
    let count = 0;
    for (const row of document.querySelectorAll("li[data-marks]")) {
      const marks = row.getAttribute("data-marks")?.split(" ") ?? [];
      const matches = wanted.every((mark) => marks.includes(mark));
      row.toggleAttribute("hidden", !matches);
      count += Number(matches);
      const result = marks.find((mark) => new RegExp(`^result=\\w+${against}$`).test(mark));
      if (matches && result) showResult(row, result.split(/[=@]/)[1] ?? "");
    }
    const output = find("output", HTMLOutputElement, form);
    output.value = wanted.length ? `${count.toLocaleString("en")} of ${output.dataset.of}` : "";
    for (const link of document.querySelectorAll(".pager a"))
      link.setAttribute("href", `${link.getAttribute("href")?.split("#")[0]}${location.hash}`);
  };
  form.addEventListener("change", () => {
    location.hash = String(new URLSearchParams(chosen().map(({ name, value }) => [name, value])));
  });
  addEventListener("hashchange", show);
  addEventListener("pageshow", show);
  form.hidden = false;
  show();
}

/** @param {Element} row @param {string} result */
function showResult(row, result) {
  const tag = find(".result", HTMLElement, row);
  tag.className = `tag result ${result}`;
  tag.textContent = result.replace(/^./, (letter) => letter.toUpperCase());
}
