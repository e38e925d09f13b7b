/** The process's variables. Only src/cli and src/provider read them from `process`. */
export type Environment = Readonly<Record<string, string | undefined>>;
