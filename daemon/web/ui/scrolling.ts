// Back and Forward return to the place that was left. The browser's own attempt comes before the page is drawn.
const places = new Map<string, number>();

export function rememberScrolling(): void {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", ({ oldURL }) => places.set(oldURL, scrollY));
  // A link leads to the top, even of a page that has been seen.
  addEventListener("click", ({ target }) => places.delete((target as Element).closest("a")?.href ?? ""));
}

export function restoreScrolling(): void {
  const place = places.get(location.href) ?? 0;
  scrollTo(0, place);
  // Charts get their height once they have been measured.
  if (place > 0) requestAnimationFrame(() => setTimeout(() => scrollTo(0, place)));
}
