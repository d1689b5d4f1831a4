/** Knows which files are on their way into the outbox. Their bytes are loose until then, and must not be swept. */
export interface Saves {
  /** Runs `work`, which saves these files and queues their write. */
  protect<Result>(files: string[], work: () => Promise<Result>): Promise<Result>;
  /** Once this is false for a file, its write has either been committed or will never be. */
  isUnderWay(file: string): Promise<boolean>;
}

/** For a storage that only one client has open. */
export function ownSaves(): Saves {
  const underWay = new Set<string>();
  return {
    protect(files, work) {
      for (const file of files) underWay.add(file);
      return work().finally(() => files.forEach((file) => underWay.delete(file)));
    },
    isUnderWay: async (file) => underWay.has(file),
  };
}
