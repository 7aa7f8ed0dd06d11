// A recording's ID has as many folders as its report lies below the index, but for the gate's own folder.

const link = document.getElementById("index-link");
const top = new URL("../".repeat(link.dataset.depth) || ".", location);
link.href = new URL(top.pathname.endsWith("/rejected/") ? "../index.html" : "index.html", top);
