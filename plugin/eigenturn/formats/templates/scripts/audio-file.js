// For a recording that is too long to be in the page.

document.getElementById("audio-file").onchange = ({ target: { files } }) => {
  if (files.length) document.getElementById("audio").src = URL.createObjectURL(files[0]);
};
