import { connect } from "../connect.ts";
import { print } from "../output.ts";
import { type Ordering, order } from "../switches.ts";

export default order("stop")
  .summary("Stop one running job")
  .description("Cancel one check or review that a worker is running. To stop a worker altogether, use gate disable.")
  .argument("<job>", "the job's id, from gate list or the worker's log")
  .example('gate stop 4014afd1-25de-43cc-a27e-0c5d41402abc --reason "It has hung"')
  .action(async (job_id: string, options: Ordering) => {
    const posted = await (await connect(options)).post("control", { action: "stop", job_id, reason: options.reason });
    print(options, posted, [`Told the worker to stop job ${job_id}`]);
  });
