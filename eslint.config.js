import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const passedIn = 'Rules are pure: time and randomness are passed in.';

export default defineConfig(
  { ignores: ['dist', '.demo', '.tools'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { 'no-duplicate-imports': ['error', { allowSeparateTypeImports: true }] },
  },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ['src/core/**', 'src/tables/spec/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            { group: ['node:*', '@azure/*', 'rxjs', 'pino'], allowTypeImports: true, message: 'Rules are pure.' },
          ],
        },
      ],
      'no-restricted-globals': [
        'error',
        ...['setTimeout', 'setInterval', 'setImmediate', 'performance', 'crypto', 'process'].map((name) => ({
          name,
          message: passedIn,
        })),
      ],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: passedIn },
        { object: 'DateTime', property: 'now', message: passedIn },
        { object: 'Math', property: 'random', message: passedIn },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: passedIn },
      ],
    },
  },
);
