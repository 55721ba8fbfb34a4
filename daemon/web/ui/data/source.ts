import type { Parameters } from "../route";
import type { Comparison } from "./comparison_types";
import type { Fleet, JobDetail, Problem } from "./fleet_types";
import type { Application, ApplicationDetail, Finding, Query } from "./types";

export interface Listing<Item> {
  items: Item[];
  more: boolean;
}

// Where the pages get their answers: the daemon, or the report that they are part of.
export interface Source {
  live: boolean;
  // Whether runs are judged by their jobs' histories.
  hasHistory: boolean;
  // Whether a lack of findings means that all is well: all was read, and every run completed and used its cores.
  complete: boolean;
  omitted: { findings: number; applications: number };
  // A sentence for each input that cannot be read.
  unread(): Promise<string[]>;
  problems(): Promise<Problem[]>;
  fleet(filters: Parameters, count: number): Promise<Fleet>;
  job(parameters: Parameters): Promise<JobDetail>;
  compare(parameters: Parameters): Promise<Comparison>;
  findings(filters: Parameters, count: number): Promise<Listing<Finding>>;
  applications(filters: Parameters, count: number): Promise<Listing<Application>>;
  application(parameters: Parameters): Promise<ApplicationDetail>;
  query(parameters: Parameters): Promise<Query>;
}

// What was asked for is not kept, so asking again will not help.
export class Gone extends Error {
  // `finding` is the one that was asked for, if only its query is gone.
  constructor(message: string, readonly finding?: Finding) {
    super(message);
  }
}
