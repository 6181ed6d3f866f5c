import { join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { inRepository } from '../deploy/repository.js';

const STAGES = ['inspect', 'filterFiles', 'orderFiles', 'awaitUploads', 'hashContent', 'applyPolicy', 'pull', 'report'];

it('compiles the stages in their order, and not with one of them moved, doubled or left out', () => {
  const wrong = STAGES.flatMap((name, index) => [
    STAGES.toSpliced(index, 1),
    STAGES.toSpliced(index, 0, name),
    ...(index > 0 ? [STAGES.toSpliced(index - 1, 2, name, STAGES[index - 1])] : []),
  ]);
  const header = [
    "import type { Observable } from 'rxjs';",
    "import type { Action } from './core/model/actions.js';",
    "import type { CheckResult } from './core/model/result.js';",
    "import type { Started } from './operators/stage.js';",
    ...STAGES.map((name) => `import { ${name} } from './operators/${name}.js';`),
    'declare const started: Observable<Started>;',
  ];
  const lines = [STAGES, ...wrong].map((order) => `started.pipe(${order}) satisfies Observable<Action | CheckResult>;`);

  const path = join(inRepository('dist'), 'orders.ts').replaceAll('\\', '/');
  const options = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, skipLibCheck: true };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === path ? [...header, ...lines].join('\n') : ts.sys.readFile(name));
  const program = ts.createProgram([path], options, host);
  const source = program.getSourceFile(path)!;
  const refused = new Set(
    program.getSemanticDiagnostics(source).map(({ start }) => source.getLineAndCharacterOfPosition(start!).line),
  );
  expect(lines.filter((_, index) => !refused.has(header.length + index))).toEqual([lines[0]]);
});
