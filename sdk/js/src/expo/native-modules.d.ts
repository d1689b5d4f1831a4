/**
 * The parts of these packages that the SDK uses, so that it builds without them. The tests check the code against the
 * real declarations of expo-sqlite and expo-crypto.
 */

declare module "expo-sqlite" {
  export interface SQLiteStatement {
    executeSync<Row>(values: (string | number)[]): { lastInsertRowId: number; getAllSync(): Row[] };
    finalizeSync(): void;
  }

  export interface SQLiteDatabase {
    execSync(sql: string): void;
    execAsync(sql: string): Promise<void>;
    prepareSync(sql: string): SQLiteStatement;
    isInTransactionSync(): boolean;
    closeAsync(): Promise<void>;
  }

  export function openDatabaseAsync(
    name: string,
    options: { useNewConnection: boolean },
    directory?: string,
  ): Promise<SQLiteDatabase>;
  export function deleteDatabaseAsync(name: string, directory?: string): Promise<void>;
}

declare module "expo-crypto" {
  export function getRandomValues(array: Uint32Array): Uint32Array;
}

declare module "react-native" {
  export const AppState: {
    addEventListener(type: "change", listener: (state: string) => void): { remove(): void };
  };
}
