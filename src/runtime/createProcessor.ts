import { activeObjects, requireBronze, requireLoaded, type Config } from '../config/load.js';
import { Host } from './host.js';
import { LiveProcessor } from './liveProcessor.js';
import type { Processor, ProcessorOptions } from './processor.js';
import { Resources } from './resources.js';

/** The continuous processor behind `landfall run`. */
export function createProcessor(config: Config, options: ProcessorOptions = {}): Processor {
  if (activeObjects(requireLoaded(config)).length > 0) requireBronze(config);
  return new LiveProcessor(new Resources(config, options), new Host(), options.events);
}
