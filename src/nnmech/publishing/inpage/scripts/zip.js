// Writes a zip, without compression. Python could, but saving one's work must not depend
// on a download of 20 MB.

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

const u16 = (number) => [number & 255, (number >>> 8) & 255];
const u32 = (number) => [...u16(number), ...u16(number >>> 16)];

// `files` holds pairs of a path and a text.
function zip(files) {
  const now = new Date();
  const time = (now.getHours() << 11) | (now.getMinutes() << 5) | (now.getSeconds() >> 1);
  const date = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
  const [version, utf8, stored] = [u16(20), u16(0x800), u16(0)];
  let entries = [];
  let directory = [];
  for (const file of files) {
    const [name, data] = file.map((text) => [...new TextEncoder().encode(text)]);
    const sizes = [u32(data.length), u32(data.length), u16(name.length), u16(0)];
    const header = [version, utf8, stored, u16(time), u16(date), u32(crc32(data)), ...sizes].flat();
    const attributes = Array(10).fill(0);
    directory = directory.concat(u32(0x02014b50), version, header, attributes, u32(entries.length), name);
    entries = entries.concat(u32(0x04034b50), header, name, data);
  }
  const count = u16(files.length);
  const end = [u32(0x06054b50), u32(0), count, count, u32(directory.length), u32(entries.length), u16(0)];
  return new Uint8Array(entries.concat(directory, ...end));
}
