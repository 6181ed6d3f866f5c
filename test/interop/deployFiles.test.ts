import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { inRepository, run } from '../deploy/repository.js';
import { makeProject } from '../support/project.js';

const cwd = inRepository('deploy');

it('compiles the Bicep and its example parameters with no warning', async () => {
  const { stdout, stderr } = await run('bicep', ['build-params', 'azure/example.bicepparam', '--stdout'], { cwd });
  expect(stderr).toBe('');
  const { parametersJson, templateJson } = JSON.parse(stdout);
  expect(JSON.parse(templateJson).resources).toHaveProperty('app');

  const project = makeProject(JSON.parse(parametersJson).parameters.configuration.value);
  expect(loadConfig(project.path('landfall.yaml')).diagnostics).toEqual([]);
});

it('gives Event Grid its roles on a whole account, which is not the one with the ledger', async () => {
  const { stdout } = await run('bicep', ['build', 'azure/main.bicep', '--stdout'], { cwd });
  const { feeds, storage, eventStorage } = JSON.parse(stdout).resources;
  const { destination } = feeds.properties.parameters;
  expect(destination.value.storage).toBe(eventStorage.name);
  expect(eventStorage.name).not.toBe(storage.name);
  const { access, subscriptions } = feeds.properties.template.resources;
  const { scope } = access.properties.template.resources.writesStorage;
  expect(scope).toMatch(
    /^\[format\('Microsoft.Storage\/storageAccounts\/\{0\}', parameters\('destination'\).storage\)\]$|^\[resourceId\('Microsoft.Storage\/storageAccounts', /,
  );
  expect(subscriptions.properties.filter.includedEventTypes).toContain('Microsoft.Storage.BlobTierChanged');
});

it('pulls from a registry in either mode, and runs on the Consumption workload profile', async () => {
  const { stdout } = await run('bicep', ['build', 'azure/main.bicep', '--stdout'], { cwd });
  const { pullsImage, app } = JSON.parse(stdout).resources;
  const { resources, variables } = pullsImage.properties.template;
  const [{ copy, properties }] = Object.values(resources).filter(({ type }) => type.endsWith('/roleAssignments'));
  const [roles] = Object.values(variables).map((each) => each.roles ?? each);
  const granted = [...copy.count.matchAll(/\)\.(\w+)/g)].map(([, name]) => roles[name]);
  expect(granted).toEqual(['7f951dda-4ed3-4680-a7ca-43fe172d538d', 'b93aa761-3e63-49ed-ac28-beffa264f7ac']);
  expect(properties.roleDefinitionId).toContain('copyIndex()');

  const propertiesOf = (kind: string) =>
    Object.values(app.properties.template.resources).find(({ type }) => type === `Microsoft.App/${kind}`).properties;
  expect(propertiesOf('managedEnvironments').workloadProfiles).toEqual([
    { name: 'Consumption', workloadProfileType: 'Consumption' },
  ]);
  expect(propertiesOf('containerApps').workloadProfileName).toBe('Consumption');
});

it('passes promtool: the configuration, the rules and their unit tests', async () => {
  // Compose mounts the key's file, which promtool would look for.
  await run('promtool', ['check', 'config', '--syntax-only', 'prometheus/prometheus.yml'], { cwd });
  const checked = await run('promtool', ['check', 'rules', 'prometheus/alerts.yml'], { cwd });
  expect(checked.stdout).toMatch(/SUCCESS: \d+ rules found/);
  const tested = await run('promtool', ['test', 'rules', 'prometheus/alerts.test.yml'], { cwd });
  expect(tested.stdout).toContain('SUCCESS');
});

it('has a Compose file whose paths exist, and whose ports stay on loopback', async () => {
  const { stdout, stderr } = await run('docker-compose', ['-f', 'compose.yaml', 'config', '--format', 'json'], { cwd });
  expect(stderr).toBe('');
  const { landfall, prometheus } = JSON.parse(stdout).services;
  const [{ source: key, target }] = prometheus.configs;
  expect(JSON.parse(stdout).configs[key].content).toBe(landfall.environment.LANDFALL_SECRET_PAGE_KEY);
  expect(readFileSync(join(cwd, 'prometheus/prometheus.yml'), 'utf8')).toContain(`credentials_file: ${target} `);
  const mounted = [...landfall.volumes, ...prometheus.volumes].filter(({ type }) => type === 'bind');
  const paths = [join(landfall.build.context, landfall.build.dockerfile), ...mounted.map(({ source }) => source)];
  expect(paths.map(existsSync)).toEqual([true, true, true]);
  expect([...landfall.ports, ...prometheus.ports].map((port) => port.host_ip)).toEqual(['127.0.0.1', '127.0.0.1']);
});
