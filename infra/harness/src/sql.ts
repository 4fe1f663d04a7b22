const TOKEN =
  /(?<blank>\s+|--[^\n]*|\/\*.*?(?:\*\/|$))|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|[\w$\x80-\uffff]+|./gs;
const TRIGGER_OPENING = /^(EXPLAIN (QUERY PLAN )?)?CREATE (TEMP |TEMPORARY )?TRIGGER( |$)/;

/**
 * Splits SQL into statements by the rule of `sqlite3_complete`: a semicolon outside quotes and comments ends
 * a statement, except that only `; END ;` ends a trigger. Comments between statements are dropped.
 */
export function splitStatements(sql: string): string[] {
  const statements: string[] = [];
  let tokens: string[] = [];
  let start = 0;
  let end = 0;

  const finish = () => {
    if (tokens.length > 0) statements.push(sql.slice(start, end));
    tokens = [];
  };
  const insideTrigger = () =>
    TRIGGER_OPENING.test(tokens.slice(0, 6).join(" ")) && tokens.slice(-2).join(" ") !== "; END";

  for (const { 0: token, index, groups } of sql.matchAll(TOKEN)) {
    if (groups?.blank) continue;
    if (token === ";" && !insideTrigger()) {
      finish();
      continue;
    }
    if (tokens.length === 0) start = index;
    tokens.push(token.toUpperCase());
    end = index + token.length;
  }
  finish();
  return statements;
}
