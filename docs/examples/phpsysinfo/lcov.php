<?php

// Writes what one request covers, as lcov, to the file that seed names. Needs Xdebug.
// Load it with: php -d auto_prepend_file=/path/to/lcov.php

declare(strict_types=1);

(static function (string|false $tracefile): void {
    if ($tracefile === false) {
        return;
    }
    xdebug_start_code_coverage(XDEBUG_CC_UNUSED | XDEBUG_CC_DEAD_CODE | XDEBUG_CC_BRANCH_CHECK);
    register_shutdown_function(static function () use ($tracefile): void {
        $records = '';
        foreach (xdebug_get_code_coverage() as $file => $covered) {
            if ($file === __FILE__) {
                continue;
            }
            $records .= "SF:$file\n";
            foreach ($covered['lines'] as $line => $state) {
                $records .= "DA:$line," . (int) ($state > 0) . "\n";
            }
            foreach ($covered['functions'] as $name => $function) {
                foreach ($function['branches'] as $block => $branch) {
                    foreach (count($branch['out']) > 1 ? $branch['out_hit'] : [] as $way => $taken) {
                        $records .= "BRDA:{$branch['line_end']},$block,$name-$way,$taken\n";
                    }
                }
            }
            $records .= "end_of_record\n";
        }
        // A test may have several requests.
        file_put_contents($tracefile, $records, FILE_APPEND);
    });
})(getenv('SEED_LCOV'));
