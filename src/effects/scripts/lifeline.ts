// Runs in a worker thread of the script's process, so that it works even while the script is stuck in a loop.
import { rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';
import { killTree } from './processTree.js';
import { LIFELINE_FD } from './protocol.js';

const { outputDir } = workerData as { outputDir?: string };

function end(): void {
  try {
    // Landfall has exited, so nothing else will land or delete these files.
    if (outputDir) rmSync(outputDir, { recursive: true, force: true, maxRetries: 2 });
  } finally {
    killTree(process.pid);
  }
}

new Socket({ fd: LIFELINE_FD, writable: false }).on('close', end).on('error', end).resume();
parentPort?.postMessage('watching');
