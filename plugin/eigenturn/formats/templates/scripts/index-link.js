// A recording's ID has as many folders as its report lies below the index, but for the gate's own folder.

const link = document.getElementById("index-link");
const folder = new URL("../".repeat(link.dataset.depth) || ".", location);
link.href = new URL(folder.pathname.endsWith("/rejected/") ? "../index.html" : "index.html", folder);
