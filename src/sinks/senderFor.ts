import type { Logger } from '../core/model/ports.js';
import type { SecretReader } from '../core/model/secrets.js';
import type { SinkTarget } from '../core/model/sinkSettings.js';
import { alertmanager } from './alertmanager.js';
import { userModule } from './custom.js';
import { email } from './email.js';
import { graphMail, type CredentialSource } from './graphMail.js';
import { pagerduty } from './pagerduty.js';
import { SinkCredentials, type Sender } from './sender.js';
import { slack } from './slack.js';
import { teams } from './teams.js';
import { webhook } from './webhook.js';

interface SenderDeps {
  secrets: SecretReader;
  logger: Logger;
  config: { tickMs: number };
  credential: CredentialSource;
}

export function senderFor(target: SinkTarget, { secrets, logger, config, credential }: SenderDeps): Sender {
  if (target.type === 'module') return userModule(target.path);
  const credentials = new SinkCredentials(secrets, target);
  if (target.type === 'email') return email(credentials, target, logger);
  if (target.type === 'graph') return graphMail(credentials, target, credential);
  return { webhook, slack, teams, pagerduty, alertmanager }[target.type](credentials, config.tickMs);
}
