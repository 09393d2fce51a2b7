// A classic script, so that an embedded lesson never flashes as the whole page.
{
  const query = new URLSearchParams(location.search);
  if (query.get("embed") === "1") {
    const parts = query.get("show") ?? "transport,narration";
    document.documentElement.dataset.embed = parts.replaceAll(",", " ");
  }
}
