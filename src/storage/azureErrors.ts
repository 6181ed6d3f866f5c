import { causeFrom, causeOf, describeError } from '../core/util/errors.js';

/** The parts of an SDK's error that Landfall looks at. */
interface ServiceError {
  name?: string;
  code?: string;
  statusCode?: number;
  details?: { errorCode?: string };
  response?: { headers?: { get(name: string): string | undefined } };
}

function view(error: unknown): ServiceError {
  // The Event Hubs SDK throws all of its tries together.
  if (error instanceof AggregateError && error.errors.length > 0) return view(error.errors.at(-1));
  return typeof error === 'object' && error !== null ? error : {};
}

export const statusOf = (error: unknown): number | undefined => view(error).statusCode;

export function serviceCodeOf(error: unknown): string | undefined {
  const { response, details, code } = view(error);
  return response?.headers?.get('x-ms-error-code') ?? details?.errorCode ?? code;
}

/** Credentials can also be refused with a 400, as in `InvalidAuthenticationInfo`. */
export const isRefusal = (error: unknown): boolean =>
  statusOf(error) === 401 || statusOf(error) === 403 || /Authentication/.test(serviceCodeOf(error) ?? '');

const isSignInFailure = (error: unknown): boolean =>
  ['AggregateAuthenticationError', 'CredentialUnavailableError'].includes(view(error).name ?? '');

/** Unlike `causeOf`, it finds the code in an answer that has no body, so a fault has one cause for every request. */
export function serviceCauseOf(error: unknown): string | undefined {
  if (isSignInFailure(error)) return 'sign_in_failed';
  return statusOf(error) === undefined ? causeOf(error) : causeFrom(statusOf(error), serviceCodeOf(error));
}

/** The service's own message, with the code and the request id that its support asks for. */
export function describeServiceError(error: unknown): string {
  const { statusCode, response } = view(error);
  if (isSignInFailure(error)) return `no Entra identity could sign in (${describeError(error).slice(0, 300)})`;
  const words = describeError(error).replace(/ RequestId:.*/s, '');
  if (statusCode === undefined) return words;
  const requestId = response?.headers?.get('x-ms-request-id');
  const facts = [`HTTP ${statusCode}`, serviceCodeOf(error), requestId && `request ${requestId}`];
  return `${words === 'RestError' ? 'refused' : words.replace(/\.$/, '')} (${facts.filter(Boolean).join(', ')})`;
}

/** These match the text of `describeServiceError`. */
export const ACCESS_REFUSED = /HTTP 40[13]|Authentication|UnauthorizedError/;
export const NETWORK_FAILURE = /ENOTFOUND|EAI_AGAIN|ECONN|ETIMEDOUT|E\w+UNREACH|no answer|socket hang up/;
