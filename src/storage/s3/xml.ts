/** The answers of S3 have no attributes and no mixed content. */
export interface XmlElement {
  name: string;
  text: string;
  children: XmlElement[];
}

/** The root element, or undefined if the text is not XML. */
export async function parseXml(text: string): Promise<XmlElement | undefined> {
  const parser = (await import('sax')).default.parser(true);
  const open: XmlElement[] = [{ name: '', text: '', children: [] }];
  parser.onopentag = ({ name }) => {
    const element = { name, text: '', children: [] };
    open.at(-1)?.children.push(element);
    open.push(element);
  };
  parser.ontext = parser.oncdata = (part) => {
    const element = open.at(-1);
    if (element) element.text += part;
  };
  parser.onclosetag = () => open.pop();
  try {
    parser.write(text).close();
    return open.length === 1 ? open[0]?.children[0] : undefined;
  } catch {
    return undefined;
  }
}

export const childrenOf = (element: XmlElement | undefined, name: string): XmlElement[] =>
  element?.children.filter((child) => child.name === name) ?? [];

export const textOf = (element: XmlElement | undefined, name: string): string | undefined =>
  childrenOf(element, name)[0]?.text;
