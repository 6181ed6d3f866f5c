import { createHmac } from 'node:crypto';
import { request } from './request.js';
import { oneByOne, type Sender, type SinkCredentials } from './sender.js';
import { abridged } from './wording.js';

export const webhook = (credentials: SinkCredentials): Sender =>
  oneByOne(async (alert, signal) => {
    const body = JSON.stringify(abridged(alert));
    const headers: Record<string, string> = { 'x-landfall-id': alert.id };
    const key = await credentials.key();
    if (key) headers['x-landfall-signature'] = `sha256=${createHmac('sha256', key).update(body).digest('hex')}`;
    await request(credentials, { body, headers }, signal);
  });
