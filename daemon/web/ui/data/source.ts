import type { Parameters } from "../route";
import type { Application, ApplicationDetail, Finding, Query } from "./types";

export interface Listing<Item> {
  items: Item[];
  more: boolean;
}

// Where the pages get their answers: the daemon, or the report that they are part of.
export interface Source {
  live: boolean;
  // A sentence for each input of a report that could not be read.
  unread: string[];
  // Whether a lack of findings means that all is well: everything was read, and every run completed.
  complete: boolean;
  omitted: { findings: number; applications: number };
  findings(filters: Parameters, count: number): Promise<Listing<Finding>>;
  applications(filters: Parameters, count: number): Promise<Listing<Application>>;
  application(parameters: Parameters): Promise<ApplicationDetail>;
  query(parameters: Parameters): Promise<Query>;
}

// What was asked for is not kept, so asking again will not help.
export class Gone extends Error {}
