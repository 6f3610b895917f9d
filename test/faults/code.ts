/** The repositories' code is in its file names, so anyone can tell from a tree what it deserves. */

/** The file that a change adds in every revision. */
export const ownFile = (id) => `src/${id}`;
/** It fails the check. */
export const brokenFile = (id) => `broken/${id}`;
/** It passes the check, and a reviewer objects to it. */
export const flawedFile = (id) => `flawed/${id}`;
/** Each passes the check alone, and any two fail it together. Only the queue can find that out. */
export const rivalFile = (id) => `rival/${id}`;

const countOf = (paths, folder) => paths.filter((path) => path.startsWith(folder)).length;

export const passes = (paths) => countOf(paths, brokenFile("")) === 0 && countOf(paths, rivalFile("")) <= 1;
export const isFlawed = (paths) => countOf(paths, flawedFile("")) > 0;
