import js from '@eslint/js';
import typescript from 'typescript-eslint';

const globals = (names) => Object.fromEntries(names.split(' ').map((name) => [name, 'readonly']));
const project = ['tsconfig.json', 'tsconfig.users.json'];

export default [
  { ignores: ['**/dist/', '**/src/protocol.ts'] },
  js.configs.recommended,
  ...typescript.configs.recommendedTypeChecked.map((each) => ({
    ...each,
    files: ['**/*.ts', '**/*.mts'],
  })),
  {
    files: ['**/*.ts', '**/*.mts'],
    languageOptions: { parserOptions: { project, tsconfigRootDir: import.meta.dirname } },
  },
  {
    files: ['tests/**/*.mjs'],
    languageOptions: {
      globals: globals('AbortController AbortSignal Buffer File URL fetch process'),
    },
  },
  {
    files: ['**/public/*.js'],
    languageOptions: { globals: globals('TextDecoderStream URLSearchParams document fetch') },
  },
  { rules: { 'max-len': ['error', { code: 100 }] } },
];
