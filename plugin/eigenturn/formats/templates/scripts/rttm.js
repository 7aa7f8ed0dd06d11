// The turns as formats/rttm.py writes them, so that the command reads back the same names.

const UNFIT = /[\p{White_Space}\x1c-\x1f]|^#$|(?<=;);/gu;

export function rttm(recording, speakers) {
  return speakers
    .flatMap(({ name, speech }) => speech.map(span => ({ ...span, name })))
    .sort((a, b) => a.start - b.start || a.end - b.end)
    .map(({ start, end, name }) => {
      const times = `${start.toFixed(3)} ${(end - start).toFixed(3)}`;
      const speaker = name.replace(UNFIT, character => encodeURIComponent(character));
      return `SPEAKER ${recording} 1 ${times} <NA> <NA> ${speaker} <NA> <NA>\n`;
    })
    .join("");
}
