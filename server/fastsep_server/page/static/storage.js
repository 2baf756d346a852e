// The files that were opened in this browser, by digest, so that they outlast a reload.

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function files(mode) {
  const opening = indexedDB.open("fastsep");
  opening.onupgradeneeded = () => opening.result.createObjectStore("files");
  return (await settled(opening)).transaction("files", mode).objectStore("files");
}

export const keepFile = async (digest, file) =>
  settled((await files("readwrite")).put(file, digest));

export const keptFile = async (digest) => settled((await files("readonly")).get(digest));
