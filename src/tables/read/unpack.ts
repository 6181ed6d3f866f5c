import { randomUUID } from 'node:crypto';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FileFormat, ReadSettings } from '../../core/model/tableSettings.js';
import { sum } from '../../core/util/statistics.js';
import type { Duck } from '../duck.js';
import {
  ENCRYPTED,
  formatByName,
  isNamedAsEncrypted,
  isNamedAsLines,
  OLD_WORKBOOK,
  OTHER_WORKBOOK,
  plainFormat,
  refusalByName,
} from '../spec/fileNames.js';
import { convertFile } from './convertFile.js';
import { Expansion } from './expansion.js';
import { bytesOf, firstBytes, refuseGzipBomb } from './fileBytes.js';
import { fileError, suggesting, withColumns } from './messages.js';
import { ownName, type LocalFile, type NumberedFile } from './rows.js';
import { MAX_MEMBERS, TOO_MANY_MEMBERS, withZip, type ZipMember } from './zipArchive.js';
import { noMemberError, selectMembers } from './zipMembers.js';

/** What one reader reads: a landed file, a member of one, or a file that its `ConvertScript` wrote. */
export interface Part extends NumberedFile {
  format: Exclude<FileFormat, 'zip'>;
  /** The position of the landed file. */
  landed: number;
  landedBytes: number;
  /** The format that does not allow it to be as blank as it is. */
  blankFormat?: string;
}

type Found = Omit<Part, 'position' | 'landed' | 'landedBytes'>;

/** How a file was reached from the landed one. */
interface Way {
  depth: number;
  isDecrypted?: boolean;
}

const MAX_DEPTH = 4;

const GZIP = '\x1f\x8b';
const ZIP = ['PK\x03\x04', 'PK\x05\x06'];
/** The container of .xls, and of any workbook that has a password. */
const COMPOUND_FILE = '\xd0\xcf\x11\xe0';
const BINARY = [GZIP, ...ZIP, COMPOUND_FILE, 'PAR1\x15'];

const PGP_ARMOR = /^(\xef\xbb\xbf)?\s*-----BEGIN PGP M/;
/** The header and the version of the packet that has the session key, or a marker packet. */
// eslint-disable-next-line no-control-regex
const PGP_PACKET = /^(\x84.|\x85..|\xc1..?)[\x03\x06]|^[\x8c\xc3].[\x04-\x06]|^[\xa8\xca]\x03PGP/s;

const isPgp = (start: string) => PGP_ARMOR.test(start) || PGP_PACKET.test(start);

const startsWithAny = (start: string, signatures: readonly string[]) =>
  signatures.some((each) => start.startsWith(each));

/** Unpacks one landed file into the scratch folder. First bytes show gzip, PGP, zip and workbooks, whatever the name says. */
class Unpacker {
  private readonly memberNames: string[] = [];

  constructor(
    private readonly duck: Duck,
    private readonly settings: ReadSettings,
    private readonly landed: LocalFile,
    private readonly expansion: Expansion,
  ) {}

  async all(): Promise<Found[]> {
    const found = await this.partsOf(this.landed, { depth: 0 });
    if (found.length === 0) throw noMemberError(this.landed, this.memberNames, this.settings);
    return found;
  }

  private async partsOf(file: LocalFile, way: Way): Promise<Found[]> {
    const { convertScript, memberFilter } = this.settings;
    const [start, inner] = [await firstBytes(file), { ...way, depth: way.depth + 1 }];
    const script = file.isConverted ? undefined : convertScript;
    const written = async (chunks: AsyncIterable<Uint8Array>) => ({
      ...file,
      path: await this.toScratch(chunks, (bytes) => this.expansion.add(bytes)),
    });
    if (way.depth > MAX_DEPTH) throw fileError(file, undefined, `It is packed more than ${MAX_DEPTH} levels deep.`);
    if (isPgp(start))
      return this.partsOf(await written(await this.decrypted(file, start)), { ...inner, isDecrypted: true });
    if (start.startsWith(GZIP)) {
      const gzipped = { ...file, isGzipped: true };
      await refuseGzipBomb(gzipped, this.duck.signal);
      const text = await firstBytes(gzipped);
      // Text is decompressed while it is read, unless it counts towards the limit of another file, or a script reads it.
      const isStreamed = way.depth === 0 && script === undefined && !startsWithAny(text, BINARY) && !isPgp(text);
      return isStreamed ? [this.partOf(gzipped, text)] : this.partsOf(await written(bytesOf(gzipped)), inner);
    }
    if ((isNamedAsEncrypted(ownName(file)) && !way.isDecrypted && start !== '') || start.startsWith('-----BEGIN PGP S'))
      throw fileError(
        file,
        undefined,
        'It is not an encrypted PGP message. Ask the supplier to encrypt it with your public key.',
      );
    // Many formats are zip files, so a script gets one whole, unless members are selected.
    if (startsWithAny(start, ZIP) && (script === undefined || (memberFilter && file.member === undefined)))
      return withZip(file, (members) => this.partsOfZip(file, members, inner));
    return script === undefined ? [this.partOf(file, start)] : this.converted(file, script, way);
  }

  private async decrypted(file: LocalFile, start: string): Promise<AsyncIterable<Uint8Array>> {
    const decryption = this.settings.tools?.decryption;
    if (!decryption) throw fileError(file, undefined, ENCRYPTED);
    return (await import('./decrypt.js')).decrypted(file, PGP_ARMOR.test(start), decryption);
  }

  private async converted(file: LocalFile, script: string, way: Way): Promise<Found[]> {
    const { tools } = this.settings;
    if (!tools) throw fileError(file, undefined, 'ConvertScript runs only in the loads of an object.');
    const found: Found[] = [];
    for (const { size, ...output } of await convertFile(this.duck, file, script, tools)) {
      this.expansion.add(size);
      found.push(...(await this.partsOf(output, way)));
    }
    return found;
  }

  private partOf(file: LocalFile, start: string): Found {
    const name = ownName(file);
    // FileType may describe the landed file, and a script's output has a name of its own.
    const fileType = (file.isConverted ? formatByName(name) : undefined) ?? this.settings.fileType;
    const [format, named] = [this.formatOf(file, start, fileType), fileType ?? formatByName(name)];
    const isBlank = /^(\xef\xbb\xbf)?\s{0,12}$/.test(start) && named !== 'csv' && !isNamedAsLines(name);
    return { ...file, format, ...(isBlank && { blankFormat: named?.toUpperCase().replace('PARQUET', 'Parquet') }) };
  }

  private formatOf(file: LocalFile, start: string, fileType?: FileFormat): Found['format'] {
    const name = ownName(file);
    const refuse = (cause: string) => fileError(file, undefined, cause);
    const named = formatByName(name);
    if (start.startsWith(COMPOUND_FILE))
      throw refuse(
        /\.xls$/i.test(name)
          ? OLD_WORKBOOK
          : 'It is an encrypted workbook, or one in the old .xls format. Ask the supplier for .xlsx without a password.',
      );
    const refusal = refusalByName(name, fileType);
    if (refusal) throw refuse(refusal);
    const format = fileType === 'zip' && file.member !== undefined ? named : (fileType ?? named);
    // Read as CSV, a file of another type is refused with the name of that.
    if (!format)
      throw suggesting(refuse('Its type cannot be detected from its name. Set FileType: csv, json, xml or parquet.'), {
        settings: { FileType: 'csv' },
      });
    // An empty file has no rows, whatever it is called.
    const plain = plainFormat(format) ?? (start === '' ? 'csv' : undefined);
    if (plain) return plain;
    const cause = `It is not ${format === 'zip' ? 'a zip file' : 'an Excel workbook'}. Check the file and FileType.`;
    throw withColumns(refuse(cause), []);
  }

  private async partsOfZip(file: LocalFile, members: readonly ZipMember[], way: Way): Promise<Found[]> {
    const has = (pattern: RegExp) => members.some(({ name }) => pattern.test(name));
    if (has(/^xl\/workbook\.bin$/i) || (has(/^mimetype$/) && has(/^content\.xml$/)))
      throw fileError(file, undefined, OTHER_WORKBOOK);
    if (has(/^xl\/workbook[^/]*\.xml$/i) || (has(/^_rels\/\.rels$/i) && formatByName(ownName(file)) === 'xlsx')) {
      this.expansion.add(sum(members.map(({ size }) => size)));
      return [{ ...file, format: 'xlsx' }];
    }
    const folder = file.member === undefined ? '' : `${file.member}/`;
    const named = members.map((member) => ({ ...member, name: folder + member.name }));
    for (const { name } of named) this.memberNames.push(name);
    if (this.memberNames.length > MAX_MEMBERS) throw fileError(this.landed, undefined, TOO_MANY_MEMBERS);
    const selected = selectMembers(named, this.settings);
    this.expansion.add(sum(selected.map(({ size }) => size)));
    const [found, seen] = [[] as Found[], new Set<string>()];
    for (const member of selected) {
      const packed = { ...file, member: member.name };
      if (seen.size === seen.add(member.name).size)
        throw fileError(
          packed,
          undefined,
          'The zip file has two members of this name, so it is unclear which is meant.',
        );
      const path = await this.toScratch(member.read(packed));
      for (const part of await this.partsOf({ ...packed, path }, way)) found.push(part);
    }
    return found;
  }

  private async toScratch(chunks: AsyncIterable<Uint8Array>, onBytes?: (bytes: number) => void): Promise<string> {
    const { scratch, signal } = this.duck;
    async function* watched() {
      for await (const chunk of chunks) {
        signal?.throwIfAborted();
        onBytes?.(chunk.length);
        yield chunk;
      }
    }
    const path = join(scratch, randomUUID());
    await writeFile(path, watched());
    return path;
  }
}

/** The parts of all the files, in order. Every file has at least one. */
export async function unpack(duck: Duck, settings: ReadSettings, files: readonly LocalFile[]): Promise<Part[]> {
  const parts: Part[] = [];
  for (const [landed, file] of files.entries()) {
    const expansion = new Expansion(file, (await stat(file.path)).size);
    for (const part of await new Unpacker(duck, settings, file, expansion).all())
      parts.push({ ...part, landed, landedBytes: expansion.storedBytes, position: parts.length });
  }
  return parts;
}
