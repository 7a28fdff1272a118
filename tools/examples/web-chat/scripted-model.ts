// Stands in for a model. Whatever it is told, it reads the newest CSV file and plots it.

import type { Reply, Request } from './endpoint.ts';

const ROWS = `rows() {
  file=$(ls -t -- *.csv 2>/dev/null | head -n 1)
  if [ -n "$file" ]; then tail -n +2 -- "$file" | head -n 12
  else printf '%s\\n' Jan,12 Feb,19 Mar,15 Apr,27 May,34 Jun,30; fi
}`;

const READ = `${ROWS}
rows | while IFS= read -r row; do echo "$row"; sleep 0.2; done`;

const PLOT = `${ROWS}
rows | tr -d '<&' | awk -F, '{ name[NR] = $1; n[NR] = $2 + 0; if (n[NR] > top) top = n[NR] }
END {
  print "<svg xmlns=\\"http://www.w3.org/2000/svg\\" width=\\"" 60 * NR "\\" height=\\"190\\""
  print "  font-family=\\"sans-serif\\" font-size=\\"13\\" text-anchor=\\"middle\\">"
  for (i = 1; i <= NR; i++) {
    x = 60 * i - 30; y = 165 - (top ? 140 * n[i] / top : 0)
    printf "<path d=\\"M%d 165V%d\\" stroke=\\"#2f7d5b\\" stroke-width=\\"44\\"/>", x, y
    printf "<text x=\\"%d\\" y=\\"%d\\">%s</text>", x, y - 6, n[i]
    printf "<text x=\\"%d\\" y=\\"183\\">%s</text>", x, name[i]
  }
  print "</svg>"
}' >plot.svg && echo 'Wrote plot.svg'`;

export function scriptedModel({ messages }: Request): Reply {
  const results = messages
    .slice(messages.findLastIndex(({ role }) => role === 'user'))
    .filter(({ role }) => role === 'tool')
    .map(({ content }) => String(content));
  const plot = { command: PLOT, description: 'Plot the data' };
  const wider = { sandbox_permissions: 'workspace-write', justification: 'To save plot.svg.' };
  if (results.length === 0) return [['bash', { command: READ, description: 'Read the data' }]];
  if (results.length === 1) return [['bash', plot]];
  if (results.at(-1)?.includes('Wrote plot.svg')) {
    return 'Here is the plot. Attach a CSV file of names and numbers, and I will plot that next.';
  }
  if (results.length === 2) return [['bash', { ...plot, ...wider }]];
  return 'I could not save the plot, so your files are as they were.';
}
