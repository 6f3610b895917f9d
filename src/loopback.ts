/** Whether a host, as a URL spells it, is this machine: the one place where plain HTTP exposes nothing. */
export const isLoopback = (hostname: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
